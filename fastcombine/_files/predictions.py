"""The public reader of prediction files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from .._inputs.parameters import check_choice
from .._inputs.problem import INPUTS, TASKS
from .options import Names, Options, split_list
from .reader import FileRows
from .stream import FileStream


class FileBatch(NamedTuple):
    """Some rows of `PredictionFiles`, as polars objects."""

    ids: Any
    """A series under the key's own name, a frame for a key of several columns, or None."""
    P: dict[str, Any]
    """For each member, a series, or a frame with one column for each class or output."""
    y: Any
    """A series, a frame for several targets, or None."""


class PredictionFiles(FileStream):
    """Members' outputs in CSV, gzipped CSV, Parquet, .npy or .npz files, read a batch at a time.

    Pass it wherever `P` is taken, without `y`. It needs the ``cli`` extra. Each argument is the
    command's option of the same name.

    Parameters
    ----------
    files : path, list of paths, or mapping of name to path
        A file or folder for each member, a folder of those, or one wide or long table.
    id : str or list of str, optional
        The key that joins the rows: a column, or several as ``"store,item"``. A list gives other
        names for it, for files that name it differently.
    target : str or list of str, optional
        The column of the truth, or one for each output.
    truth : path, optional
        A file that holds the truth, if the members' files do not.
    columns : list of str, optional
        The columns of predictions.
    ignore : list of str, optional
        Columns to pass over.
    member : str, optional
        In a long table, the column that names each row's member.
    sample_weight, groups : str, optional
        The columns of row weights, and of groups that cross-validation keeps in one fold.
    by : str or list of str, optional
        The columns that name each row's group, for weights that follow it.
    time, known_at : str, optional
        The columns of each forecast's time, and of when its truth was known. With `time`, the rows
        are held in memory in its order, and members and truth may lack any of them.
    level : str, optional
        The column of quantile levels. The rows of one forecast are gathered into one, in memory.
    task : {"classification", "regression", "multilabel"}, optional
    inputs : {"probabilities", "logits", "scores"}
    classes : list, optional
        All the labels, in the order of unnamed columns.
    model : estimator, optional
        Read the files as this fitted model's members. Any `target` is then passed over.
    nan_policy : {"raise", "omit"}
        With "omit", a row that some members' files lack is read as their missing values.
    header : bool, optional
        Whether CSV files have a header, where that is ambiguous.
    decimal : {".", ","}, optional
        The decimal mark in CSV files, where that is ambiguous.

    Attributes
    ----------
    members : list of str
    task : str
    classes : ndarray or None
    levels : tuple of float or None
    layout
        Print it to see which columns were taken for what.
    """

    def __init__(
        self,
        files: Any,
        *,
        id: str | Sequence[str] | None = None,
        target: str | Sequence[str] | None = None,
        truth: str | os.PathLike[str] | None = None,
        columns: str | Sequence[str] | None = None,
        ignore: str | Sequence[str] | None = None,
        member: str | None = None,
        sample_weight: str | None = None,
        groups: str | None = None,
        by: str | Sequence[str] | None = None,
        time: str | None = None,
        known_at: str | None = None,
        level: str | None = None,
        task: str | None = None,
        inputs: str = "probabilities",
        classes: Any = None,
        model: Any = None,
        nan_policy: str = "raise",
        header: bool | None = None,
        decimal: str | None = None,
    ) -> None:
        check_choice("task", task, None, *TASKS)
        check_choice("inputs", inputs, *INPUTS)
        check_choice("nan_policy", nan_policy, "raise", "omit")
        check_choice("decimal", decimal, None, ".", ",")
        if model is not None:
            from .._estimators.base import model_of

            model = model_of(model)
        options = Options(
            id=tuple(map(split_list, [id] if isinstance(id, str) else id or ())),
            target=as_names(target),
            truth=Path(truth) if truth and model is None else None,
            columns=as_names(columns),
            ignore=as_names(ignore),
            member=member,
            sample_weight=sample_weight,
            groups=groups,
            by=as_names(by),
            time=time,
            known_at=known_at,
            level=level,
            is_online=time is not None and task in (None, "regression"),
            task=task,
            inputs=inputs,
            classes=() if classes is None else tuple(np.asarray(classes).tolist()),
            header=header,
            decimal=decimal,
            nan_policy=nan_policy,
            model=model,
        )
        super().__init__(files, options)

    def batches(self) -> Iterator[FileBatch]:
        """Yield the rows in the first file's order, with their ids."""
        return map(as_batch, self.rows())

    def read(self) -> FileBatch:
        """Return all the rows at once."""
        (rows,) = self.rows(all_at_once=True)
        return as_batch(rows)


def as_names(names: str | Sequence[str] | None) -> Names:
    return split_list(names) if isinstance(names, str) else tuple(() if names is None else names)


def as_batch(rows: FileRows) -> FileBatch:
    ids = pl.DataFrame(rows.lead) if len(rows.lead) > 1 else next(iter(rows.lead.values()), None)
    return FileBatch(ids, rows.P, rows.y)
