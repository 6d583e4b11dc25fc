"""A truth file for forecasts: one of its rows may serve many of theirs, and some have none yet."""

from dataclasses import dataclass

import polars as pl

from .faults import FileError, UnclearError
from .keys import describe_key, spelled
from .names import shown
from .options import Options
from .outputs import may_be_given
from .roles import is_bookkeeping
from .table import FileTable

HUB_TARGETS = "observation", "oracle_value", "value"


@dataclass(frozen=True)
class TruthFile:
    table: FileTable
    target: int
    key: dict[str, int]  # for some of the forecasts' key columns, the truth's own
    context: dict[str, int]  # the columns of context that only this file has

    @classmethod
    def of(
        cls, table: FileTable, key: tuple[str, ...], lacking: list[str], options: Options
    ) -> "TruthFile":
        places = {x: table.find(x) for x in key if x not in (options.level, "output_type")}
        if options.known_at in places and places[options.known_at] is None and "date" not in key:
            places[options.known_at] = table.find("date")  # as hubs' older files call it
        shared = {name: at for name, at in places.items() if at is not None}
        if not shared:
            raise FileError(
                table.path,
                f"it has {shown(table.names)}, and none of the columns that name the forecasts: "
                f"{shown(key) or 'they have no key'}.",
            )
        if options.time in shared and options.known_at not in (
            None,
            options.time,
            *shared,
            *lacking,
        ):
            raise FileError(
                table.path,
                f"its {options.time!r} could be when each forecast was made, or the time that it "
                f"is for. Give the file a column {options.known_at!r}.",
            )
        context = {name: table.require(name) for name in lacking}
        taken = {*shared.values(), *context.values()}
        return cls(table, find_target(table, taken, options), shared, context)

    def __str__(self) -> str:
        return f"The truth is {self.table.names[self.target]!r}, looked up by {shown(self.key)}"

    def look_up(self, lead: dict[str, pl.Series]) -> pl.DataFrame:
        """For each row, the file's columns; null where it has none."""
        texts = list(dict.fromkeys([*self.key.values(), *self.context.values()]))
        kind, version = self.table.find("output_type"), self.table.find("as_of")
        texts += [at for at in (kind, version) if at is not None and at not in texts]
        frames = self.table.frames(texts, [self.target], self.table.batch_rows(texts))
        frame = pl.concat(frames, how="vertical_relaxed")
        if kind is not None:  # a hub's oracle repeats the truth for each type of output
            frame = frame.filter(pl.col(str(kind)).cast(pl.String) == "quantile")
        if version is not None:
            latest = pl.col(str(version)).max().over(map(str, self.key.values()))
            frame = frame.filter(pl.col(str(version)).eq_missing(latest))
        names = [f"key {at}" for at in range(len(self.key))]
        own, wanted = (
            spelled(pl.DataFrame(dict(zip(names, columns, strict=True))))
            for columns in ([frame[str(x)] for x in self.key.values()], map(lead.get, self.key))
        )
        frame = own.hstack(frame.select(map(str, [self.target, *self.context.values()])))
        frame = frame.join(wanted, names, "semi").unique(maintain_order=True)
        if (repeated := frame.select(names).filter(frame.select(names).is_duplicated())).height:
            cause = (
                f"{describe_key(repeated)} has several truths, by the columns {shown(self.key)}."
            )
            raise FileError(self.table.path, cause)
        return wanted.join(frame, names, "left", maintain_order="left")


def find_target(table: FileTable, taken: set[int], options: Options) -> int:
    if len(options.target) > 1:
        raise FileError(table.path, "forecasts have one column of truth.")
    if options.target:
        return table.require(options.target[0])
    free = [at for at, name in enumerate(table.names) if at not in taken and name != "as_of"]
    free = [
        x for x in free if not is_bookkeeping(table, x) and table.names[x] not in options.ignore
    ]
    named = [at for at in free if table.names[at] in HUB_TARGETS]
    if len(found := named or free) != 1:
        titles = sorted(table.titles(found), key=lambda name: not may_be_given(name, options))
        readings = ({"target": (name,)} for name in titles)
        raise UnclearError(table.path, "cannot tell which column holds the truth.", readings)
    return found[0]
