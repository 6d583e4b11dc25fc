"""The options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .methods import METHOD_OPTIONS, METHODS

RULES = (
    "mean median trimmed-mean min max product geometric-mean vote borda cluster rank-mean "
    "linear-pool"
)


def options(*decorators: Any) -> Callable[[Any], Any]:
    return lambda command: functools.reduce(
        lambda f, decorate: decorate(f), decorators[::-1], command
    )


FILES = options(
    click.argument("files", nargs=-1, required=True),
    click.option("-o", "--output", type=Path, required=True, help="The file to write."),
    click.option(
        "--id",
        multiple=True,
        help="The key that joins the rows: a column, or a,b. Repeat it for other names.",
    ),
    click.option("--target", help="The column of the truth, or a,b for several outputs."),
    click.option("--columns", help="The columns of predictions, as a,b."),
    click.option("--ignore", help="Columns to pass over, as a,b."),
    click.option("--member", help="In a long table, the column that names the member."),
    click.option("--level", help="For quantiles, the column of their levels."),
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
        "--task",
        type=click.Choice(["classification", "regression", "multilabel"]),
        help="By default, inferred.",
    ),
    click.option(
        "--inputs",
        type=click.Choice(["probabilities", "logits", "scores"]),
        help="What classifiers give. By default, probabilities.",
    ),
    click.option("--classes", help="All the labels, in the order of unnamed columns."),
)
SUBMISSION = options(
    click.option("--like", type=Path, help="A file whose header, rows and order to write."),
    click.option("--scoring", help="With --like: the metric, which calls for labels or not."),
)
BY = click.option("--by", help="The columns, as a,b, of groups that each get their own weights.")
FORECASTS = options(
    click.option("--truth", type=Path, help="A file that holds the truth."),
    BY,
    click.option("--time", help="The column that says when each forecast was made."),
    click.option("--known-at", help="The column that says when its truth was known."),
    click.option("--resume", type=Path, help="An online model to go on from."),
)
TRAINING = options(
    FORECASTS,
    click.option("--sample-weight", help="The column of row weights."),
    click.option("--groups", help="The column of groups, each of which is kept in one fold."),
    click.option("--method", type=click.Choice(list(METHODS)), default="auto", show_default=True),
    click.option(
        "--scoring", help="The metric to fit for and to judge by, such as auc, f1 or mae."
    ),
    click.option(
        "--cv",
        type=click.IntRange(2),
        default=5,
        show_default=True,
        help="Folds for the comparison.",
    ),
    *METHOD_OPTIONS,
)
