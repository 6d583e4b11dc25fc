"""The commands and their options. Whatever is slow to import is imported by the one that runs."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import fastcombine as fc

from .methods import METHOD_OPTIONS, METHODS, cluster_counts, numbers

RULES = "mean median trimmed-mean min max product geometric-mean vote borda cluster rank-mean"


def names(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def options(*decorators: Any) -> Callable[[Any], Any]:
    return lambda command: functools.reduce(
        lambda f, decorate: decorate(f), decorators[::-1], command
    )


FILES = options(
    click.argument("files", nargs=-1, required=True),
    click.option("-o", "--output", type=Path, required=True, help="The file to write."),
    click.option(
        "--id", multiple=True, help="The column that joins the rows. Repeat it if files differ."
    ),
    click.option("--target", help="The column of the truth."),
    click.option(
        "--columns", type=names, help="The columns of predictions, where that is unclear."
    ),
    click.option("--header/--no-header", default=None, help="For CSV, where that is unclear."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="For CSV, where that is unclear."
    ),
    click.option(
        "--nan-policy",
        type=click.Choice(["raise", "omit"]),
        help="With omit, go on without missing values.",
    ),
    click.option("--progress/--no-progress", default=None, help="By default, shown on a terminal."),
)
MEANING = options(
    click.option(
        "--task", type=click.Choice(["classification", "regression"]), help="By default, inferred."
    ),
    click.option("--classes", type=names, help="All the labels, in the order of unnamed columns."),
)
TRAINING = options(
    click.option("--truth", type=Path, help="A file that holds the truth."),
    click.option("--method", type=click.Choice(list(METHODS)), default="auto", show_default=True),
    click.option("--scoring", help="A scikit-learn scoring name, for the comparison."),
    click.option(
        "--cv",
        type=click.IntRange(2),
        default=5,
        show_default=True,
        help="Folds for the comparison.",
    ),
    *METHOD_OPTIONS,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(fc.__version__)
def cli() -> None:
    """Combine an ensemble's prediction files: CSV, gzipped CSV, Parquet or .npy.

    FILES are one for each member, or one wide table. A member is named by its file's stem, by its
    folder where stems are equal, or as NAME=path.
    """


@contextlib.contextmanager
def job(name: str, given: dict[str, Any], *other_inputs: Path | None) -> Iterator[Path]:
    """Guard the inputs, show progress, and turn any failure into one line. Yields the output."""
    from .._files.names import FileError, name_members
    from .._inputs.progress import show_bar

    output, progress = given.pop("output"), given.pop("progress")
    hidden = None if progress is None else not progress  # None hides it unless on a terminal
    try:
        for path in *name_members(given["files"]).values(), *other_inputs:
            if path and path.exists() and output.exists() and path.samefile(output):
                raise FileError(output, "this is also an input. Choose another output.")
        with show_bar(name, disable=hidden, delay=0 if progress else 1, leave=False):
            yield output
    except (ValueError, OSError, ImportError, MemoryError) as error:
        message = " ".join(str(error).splitlines()) or "There is not enough memory."
        raise click.ClickException(
            message.replace("nan_policy='omit'", "--nan-policy omit")
        ) from None


def open_files(given: dict[str, Any], **fixed: Any) -> Any:
    """Open the files, taking the reader's options out of `given`."""
    from .._files.names import as_given_classes
    from .scoring import describe_columns

    known = "files", "id", "target", "truth", "columns", "task", "classes", "header", "decimal"
    arguments = {name: given.pop(name) for name in known if name in given}
    if arguments.get("classes"):
        arguments["classes"] = as_given_classes(arguments["classes"])
    files = fc.PredictionFiles(**arguments | fixed)
    click.echo(describe_columns(files))
    return files


def train(given: dict[str, Any]) -> tuple[Any, Any]:
    from .fitting import describe_task, fit_files
    from .scoring import located

    if not given["target"] and not given["truth"]:
        raise ValueError("Say where the truth is, with --target or --truth.")
    files = open_files(given)
    click.echo(describe_task(files))
    method, nan_policy = given.pop("method"), given.pop("nan_policy") or "raise"
    with located(files, files.members):
        return files, fit_files(
            files, method, nan_policy, given.pop("scoring"), given.pop("cv"), given
        )


@cli.command()
@options(FILES, MEANING, TRAINING)
def fit(**given: Any) -> None:
    """Fit a combiner on held-out predictions, and save it."""
    from .._saving.archive import write_archive
    from .._saving.atomic import check_writable
    from .._saving.records import Saved
    from .fitting import describe_fit

    with job("fit", given, given["truth"]) as output:
        check_writable(output)
        files, result = train(given)
        write_archive(Saved(result.model.shareable()), output)
    click.echo(f"{describe_fit(result, files.members)}\n\nSaved {output}")


@cli.command()
@click.argument("model_file", metavar="MODEL", type=Path)
@FILES
def score(model_file: Path, nan_policy: str | None, **given: Any) -> None:
    """Combine predictions with a saved model."""
    from .._files.writer import write_frames
    from .._saving.archive import read_archive
    from .._saving.records import Saved
    from .scoring import scored_frames

    with job("score", given, model_file) as output:
        saved = read_archive(model_file)
        if not isinstance(saved, Saved):
            raise ValueError(f"{model_file} holds a {type(saved).__name__}, which cannot score.")
        model = replace(saved.model, nan_policy=nan_policy or saved.model.nan_policy)
        files = open_files(given, model=model)
        titles, form = model.schema.member_titles, model.schema.form
        method = model.predict if form in ("numbers", "votes") else model.values
        n_rows = write_frames(scored_frames(files, method, titles), output)
    click.echo(f"Wrote {n_rows:,} rows to {output}")


@cli.command()
@options(FILES, MEANING)
@click.option("--rule", type=click.Choice(RULES.split()), default="mean", show_default=True)
@click.option("--weights", type=numbers, help="One for each member, in the order given.")
@click.option("--n-clusters", type=cluster_counts, default="2", help="For the rule cluster.")
@click.option("--trim", type=float, default=0.1, help="For the rule trimmed-mean.")
def blend(rule: str, nan_policy: str | None, **given: Any) -> None:
    """Combine predictions by a fixed rule, without training."""
    from .._files.writer import write_frames
    from .scoring import as_probabilities, scored_frames

    with job("blend", given) as output:
        task = "classification" if rule == "vote" else given["task"]
        files = open_files(given, task=task)
        if files._meaning.form == "votes" and rule != "vote":
            raise ValueError(
                f"The files hold labels, which the rule {rule} cannot combine: pass --rule vote."
            )

        def combine(P: Any) -> Any:
            name, policy = rule.replace("-", "_"), nan_policy or "raise"
            return as_probabilities(
                fc.combine(P, name, nan_policy=policy, classes=files.classes, **given)
            )

        frames = scored_frames(files, combine, files.members, all_at_once=rule == "rank-mean")
        n_rows = write_frames(frames, output)
    click.echo(f"Wrote {n_rows:,} rows to {output}, from {', '.join(files.members)}")


@cli.command()
@options(FILES, MEANING, TRAINING)
def report(**given: Any) -> None:
    """Write one HTML page: comparison, weights, diversity and clusters."""
    from .._saving.atomic import replacing
    from .report import render

    with job("report", given, given["truth"]) as output, replacing(output) as page:
        page.write(render(*train(given)).encode())
    click.echo(f"Wrote {output}")
