"""What the user has declared about the files."""

import csv
import io
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from .._methods.model import Model
from .faults import Reading

Names = tuple[str, ...]


@dataclass(frozen=True)
class Options:
    id: tuple[Names, ...] = ()  # a key's columns, and then other names for them
    target: Names = ()
    truth: Path | None = None
    columns: Names = ()
    ignore: Names = ()
    member: str | None = None
    sample_weight: str | None = None
    groups: str | None = None
    by: Names = ()
    time: str | None = None
    known_at: str | None = None
    level: str | None = None
    task: str | None = None
    inputs: str = "probabilities"
    classes: tuple[object, ...] = ()
    header: bool | None = None
    decimal: str | None = None
    nan_policy: str = "raise"
    like: Path | None = None
    model: Model | None = None
    is_blend: bool = False
    rule: str | None = None
    are_wide: bool = False  # whether each of several files may hold several members
    is_online: bool = False  # whether the rows are forecasts, which members and truth may lack
    has_intervals: bool = False  # whether each member's bounds stand beside it
    extends_table: bool = False  # whether the output keeps all the input's columns
    result_name: str = "prediction"

    @property
    def reads_truth(self) -> bool:
        return bool(self.target or self.truth) and self.model is None and not self.is_blend

    def for_model(self) -> "Options":
        """With what a model says of its files: the columns that the command fitted it by."""
        if self.model is None:
            return self
        known, is_online = self.model.columns or {}, self.model.method.name == "Online"
        by, (level, *_) = tuple(known.get("by", ())), known.get("level", [None])
        return replace(self, by=self.by or by, level=self.level or level, is_online=is_online)

    @property
    def context(self) -> dict[str, Names]:
        """The columns for each kind of context that has any."""
        single = {"time": self.time, "known_at": self.known_at, "level": self.level}
        named = {"by": self.by} | {name: (x,) for name, x in single.items() if x}
        return {name: titles for name, titles in named.items() if titles}

    @property
    def context_columns(self) -> list[str]:
        return [title for titles in self.context.values() for title in titles]

    @property
    def is_arranged(self) -> bool:
        """Whether all the rows must be read before any can be given out."""
        return bool(self.time or self.level or (self.is_online and self.truth))

    @property
    def may_vote(self) -> bool:
        return self.rule in (None, "vote") and self.task in (None, "classification")

    @property
    def column_names(self) -> list[str]:
        keys = [name for key in self.id for name in key]
        others = filter(None, (self.member, self.sample_weight, self.groups))
        members = self.model.schema.names or () if self.model else ()
        return [
            *keys,
            *self.target,
            *self.columns,
            *self.ignore,
            *others,
            *self.context_columns,
            *members,
        ]


def split_list(text: str) -> Names:
    """Names between commas. One that holds a comma stands in double quotes."""
    return tuple(name.strip() for name in next(csv.reader([text], skipinitialspace=True)) or [""])


def join_list(names: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return "" if line.getvalue() == '""' else line.getvalue()


def as_arguments(reading: Reading) -> str:
    """A reading as it is typed on the command line."""
    words = []
    for name, value in reading.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            words.append(flag if value else f"--no-{name}")
            continue
        for item in value if name == "id" else [value]:
            words += [flag, join_list(item) if isinstance(item, tuple) else item]
    return shlex.join(words)
