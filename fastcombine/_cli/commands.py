"""The commands. Whatever is slow to import is imported by the one that runs."""

import contextlib
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

import fastcombine as fc

from .failures import OneLineGroup
from .methods import ONLINE_METHODS, cluster_counts, numbers
from .options import BY, FILES, FORECASTS, MEANING, RULES, SUBMISSION, TRAINING, options


@click.group(
    cls=OneLineGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(fc.__version__)
def cli() -> None:
    """Combine an ensemble's prediction files: CSV, gzipped CSV, Parquet, .npy or .npz.

    FILES are a file or folder for each member, a folder of those, or one wide or long table. A
    member is named by its file's stem, by its folder where stems are equal, or as NAME=path.
    """


def refuse_overwriting(output: Path, files: Any, *others: Path | None) -> None:
    from .._files.faults import FileError
    from .._files.members import files_in, name_members

    inputs = filter(None, [*name_members(files).values(), *others])
    for path in (file for given in inputs for file in files_in(given)):
        are_there = path.exists() and output.exists()
        if path.samefile(output) if are_there else path.resolve() == output.resolve():
            raise FileError(output, "this is also an input. Choose another output.")


@contextlib.contextmanager
def job(name: str, given: dict[str, Any], *other_inputs: Path | None) -> Iterator[Path]:
    """Guard the inputs, and show progress. Yields the output."""
    from .._inputs.progress import show_bar

    output, progress = given.pop("output"), given.pop("progress")
    hidden = None if progress is None else not progress  # None hides it unless on a terminal
    refuse_overwriting(output, given["files"], *other_inputs)
    with show_bar(name, disable=hidden, delay=0 if progress else 1, leave=False):
        yield output


def open_files(given: dict[str, Any], **fixed: Any) -> Any:
    """Open the files, taking the reader's options out of `given`."""
    from .._files.names import as_given_classes
    from .._files.options import Options, split_list
    from .._files.stream import FileStream

    taken = {x.name: given.pop(x.name) for x in fields(Options) if x.name in given}
    taken = {name: value for name, value in taken.items() if value is not None}
    for name in taken.keys() & {"target", "columns", "ignore", "classes", "by"}:
        taken[name] = split_list(taken[name])
    taken["id"] = tuple(map(split_list, taken["id"]))
    if "classes" in taken:
        taken["classes"] = as_given_classes(taken["classes"])
    files = FileStream(given.pop("files"), Options(**taken | fixed))
    click.echo("\n".join([str(files.layout), *files.remarks]))
    return files


def train(given: dict[str, Any]) -> tuple[Any, Any]:
    """The files, and a `Fit` or, for an online method, a `Backtest`."""
    from .._files.options import join_list
    from .scoring import located

    method, resumed = given.pop("method"), given.pop("resume")
    if resumed:
        from .resuming import read_online_model

        resumed = read_online_model(resumed)
        for name, titles in (resumed.columns or {}).items():
            given[name] = given[name] or (join_list(titles) if name == "by" else titles[0])
    is_timed = any(given[name] for name in ("time", "known_at", "level")) or resumed
    is_online = method in ONLINE_METHODS or (method == "auto" and bool(is_timed))
    files = open_files(given, is_online=is_online)
    if not (files.layout.truths or files.layout.truth_file):
        raise ValueError("Say where the truth is, with --target or --truth.")
    scoring, cv = given.pop("scoring", None), given.pop("cv", 5)
    with located(files, files.members):
        if files.layout.options.is_online:
            from .backtest import run_backtest

            return files, run_backtest(files, method, resumed, given | {"scoring": scoring})
        if resumed:
            raise ValueError("--resume needs --method online.")
        from .fitting import describe_task, fit_files

        click.echo(describe_task(files))
        return files, fit_files(files, method, scoring, cv, given)


def write_results(
    files: Any, batches: Any, scoring: str | None, output: Path, decision: Any = None
) -> None:
    from .results import Results

    results = Results(files, scoring, decision)
    results.write(batches, output)
    click.echo("\n".join([*results.remarks, f"Wrote {results.n_rows:,} rows to {output}"]))


@cli.command()
@options(FILES, MEANING, TRAINING)
def fit(**given: Any) -> None:
    """Fit a combiner on held-out predictions, and save it."""
    from .._saving.archive import write_archive
    from .._saving.atomic import check_writable
    from .._saving.records import Saved

    with job("fit", given, given["truth"]) as output:
        check_writable(output)
        files, result = train(given)
        write_archive(Saved(result.model.shareable()), output)
        description = result.describe(files.members)
    click.echo(f"{description}\n\nSaved {output}")


@cli.command()
@click.argument("model_file", metavar="MODEL", type=Path)
@options(FILES, BY, SUBMISSION)
def score(model_file: Path, scoring: str | None, **given: Any) -> None:
    """Combine predictions with a saved model."""
    from .._files.writer import check_output
    from .._saving.archive import read_archive
    from .._saving.records import Saved
    from .scoring import scored_rows

    with job("score", given, model_file, given["like"]) as output:
        check_output(output)
        saved = read_archive(model_file)
        if not isinstance(saved, Saved):
            raise ValueError(f"{model_file} holds a {type(saved).__name__}, which cannot score.")
        model = replace(saved.model, nan_policy=given["nan_policy"] or saved.model.nan_policy)
        files = open_files(given, model=model, nan_policy=model.nan_policy)
        if model.schema.has_groups != bool(files.layout.options.by):
            had = "with --by: name that column" if model.schema.has_groups else "without --by"
            raise ValueError(f"The model was fitted {had}.")
        method = model.predict if model.schema.form == "votes" else model.values
        scoring = scoring or model.scoring or getattr(model.method, "scoring", None)
        batches = scored_rows(files, method, model.schema.member_titles)
        write_results(files, batches, scoring, output, model.decision)


@cli.command()
@options(FILES, MEANING, SUBMISSION)
@click.option("--rule", type=click.Choice(RULES.split()), help="By default, the mean.")
@click.option("--weights", type=numbers, help="One for each member, in the order given.")
@click.option("--n-clusters", type=cluster_counts, default="2", help="For the rule cluster.")
@click.option("--trim", type=float, default=0.1, help="For the rule trimmed-mean.")
def blend(rule: str | None, scoring: str | None, **given: Any) -> None:
    """Combine predictions by a fixed rule, without training."""
    from .._files.writer import check_output
    from .scoring import blender, scored_rows

    with job("blend", given, given["like"]) as output:
        check_output(output)
        files = open_files(given, rule=rule, is_blend=True)
        combine = blender(files, rule or "mean", given)
        batches = scored_rows(files, combine, files.members, all_at_once=rule == "rank-mean")
        write_results(files, batches, scoring, output)


@cli.command()
@options(FILES, FORECASTS)
@click.option("--method", type=click.Choice(ONLINE_METHODS), default="online", show_default=True)
@click.option("--save", type=Path, help="A file for the model as it stands at the end.")
def backtest(save: Path | None, **given: Any) -> None:
    """Blend each forecast from what was known before it, and compare the losses."""
    from .._files.writer import check_output
    from .._saving.archive import write_archive
    from .._saving.atomic import check_writable
    from .._saving.records import Saved

    if save and save.suffix != ".npz":
        raise ValueError("--save needs a name that ends in .npz.")
    if save:
        check_writable(save)
        refuse_overwriting(save, given["files"], given["truth"], given["output"])
    with job("backtest", given, given["truth"], given["resume"]) as output:
        check_output(output)
        files, result = train(given)
        click.echo(f"{result.describe(files.members)}\n")
        write_results(files, [result.scored], None, output)
        if save:
            write_archive(Saved(result.model), save)
            click.echo(f"Saved {save}")


@cli.command()
@options(FILES, MEANING, TRAINING)
def report(**given: Any) -> None:
    """Write one HTML page: what blending gains, and which members to keep."""
    from .._saving.atomic import replacing
    from .report import render

    with job("report", given, given["truth"], given["resume"]) as output, replacing(output) as page:
        page.write(render(*train(given)).encode())
    click.echo(f"Wrote {output}")


@cli.command("compile")
@click.option("--progress/--no-progress", default=True, help="By default, shown.")
def compile_kernels(progress: bool) -> None:
    """Fill Numba's cache, so that long jobs never pause to compile."""
    fc.compile(progress=progress)
    click.echo("Every kernel is compiled.")
