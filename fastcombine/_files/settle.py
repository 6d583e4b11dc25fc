"""Settles a layout from the options and from the columns' names and types."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from .._inputs.problem import CLASSIFICATION
from . import roles, wide
from .faults import Reading, UnclearError
from .intervals import with_intervals
from .keys import Keys
from .layout import Layout, Meaning, Member, Place
from .like import find_slots
from .meaning import interpret, wanted_outputs
from .members import is_named_as_member, match_members
from .names import is_label_name, is_level_name
from .options import Options
from .outputs import Found, RealColumns, Wanted, find_outputs, may_be_given, unclear_outputs
from .table import TEXT, WHOLE, FileTable


class Settling:
    """Hands out the roles in turn. `free` is what each table has left."""

    def __init__(
        self,
        tables: dict[str, FileTable],
        truth: FileTable | None,
        like: FileTable | None,
        options: Options,
        elsewhere: Sequence[str] = (),
    ) -> None:
        """`elsewhere` is the columns of context that these tables lack."""
        self.named, self.truth, self.like, self.options = tables, truth, like, options
        self.tables = list(tables.values())
        self.free = {
            table: [at for at, name in enumerate(table.names) if name not in options.ignore]
            for table in (like, *self.tables, truth)
            if table is not None
        }
        self.context = {
            name: [roles.find_everywhere(list(self.free), title) for title in titles]
            for name, titles in options.context.items()
            if not set(titles) & set(elsewhere)
        }
        for title, table in product(options.context_columns, self.tables):
            table.ids |= {at for at in [table.find(title)] if at is not None}
        self.guessed: dict[FileTable, Found] = {}  # outputs that were found by elimination
        self.renamed: dict[str, str] = {}

    def take(self, place: Place | None) -> None:
        if place is not None:
            self.free[place.table] = [x for x in self.free[place.table] if x not in place.columns]

    def layout(self) -> Layout:
        options, sources = self.options, [*self.tables, *filter(None, [self.truth])]
        declared = {x: roles.declared_key(x, options) for x in self.free} if options.id else {}
        truths = roles.find_truths(self.tables, self.truth, options) if options.reads_truth else []
        weights = roles.find_anywhere(sources, options.sample_weight)
        for place in *truths, weights, *map(Place._make, declared.items()):
            self.take(place)
        for table in self.tables if options.reads_truth and not weights else ():
            roles.refuse_unused_weights(table, self.candidates(table), options)

        truth = truths[0] if truths else None
        wanted = wanted_outputs(truth, options)
        members = self.find_members(wanted)
        for member in members:
            self.take(Place(member.table, member.columns))
        meaning, members = interpret(members, truth, wanted, options)
        if options.has_intervals:
            meaning, members = with_intervals(meaning, members, options)
        like = None
        if self.like is not None:
            shared = list(self.tables[0].titles(self.free[self.tables[0]]))
            shared = [x for x in shared if not may_be_given(x, options) and x not in meaning.names]
            like = find_slots(self.like, self.free[self.like], shared, meaning, options)
        self.take(like)
        for table in self.tables:  # beside pred_a and pred_b, the columns a and b are the truth
            self.take(Place(table, roles.find_all(table, meaning.output_names or ()) or ()))

        keys, is_joined = (declared, len(declared) > 1) if declared else self.infer_keys()
        first = members[0]
        key = first.table.titles(keys[first.table])
        is_declared = options.id or options.member or options.context
        if len(members) == 1 and len(key) > 1 and not is_declared:
            wide.refuse_long(first.table, key[::-1], options, {"id": (key,)})
        if not is_joined and not wanted.widths:
            self.refuse_keyless_outputs(first, meaning)
        is_sure = bool(declared) or first.table.ids.issuperset(keys[first.table])
        return Layout(
            options,
            members,
            meaning,
            keys,
            is_joined,
            keys_must_differ=is_joined or bool(declared) or self.leans_on_key(members, keys),
            may_lack_rows=options.nan_policy == "omit" and is_joined and is_sure,
            truths=truths,
            weights=weights,
            groups=roles.find_anywhere(sources, options.groups),
            context=self.context,
            copies=self.find_copies(keys, is_joined, meaning),
            rivals=self.rival_readings(members, keys),
            like=like,
            renamed=self.renamed,
        )

    def candidates(self, table: FileTable) -> list[int]:
        """The columns that may hold predictions."""
        free = [at for at in self.free[table] if not roles.is_bookkeeping(table, at)]
        return [at for at in free if at not in table.ids and table.names[at] != self.options.groups]

    def find_members(self, wanted: Wanted) -> list[Member]:
        options, model = self.options, self.options.model
        if len(self.tables) > 1 or options.member:
            is_wide = options.are_wide and any(len(self.candidates(x)) > 1 for x in self.tables)
        else:
            is_wide = not model or not is_named_as_member(next(iter(self.named)), model)
        members, reals = [], RealColumns(self.tables)
        for name, table in self.named.items():
            free = self.candidates(table)
            if is_wide:
                members += wide.find_members(name, table, free, wanted, options)
            else:
                found = find_outputs(table, free, reals, wanted, options)
                members.append(Member(name, table, tuple(found.columns)))
                if found.rivals is not None:
                    self.guessed[table] = found
        names = [member.name for member in members]
        if len(set(names)) < len(names):
            raise ValueError(f"Two files have a member named {max(names, key=names.count)!r}.")
        if model is None:
            return members
        pairs = match_members(names, model, may_have_others=is_wide)
        self.renamed = {given: own for given, own in pairs.items() if given != own}
        return [
            replace(member, name=pairs[member.name]) for member in members if member.name in pairs
        ]

    def infer_keys(self) -> roles.Matching:
        free, table = dict(self.free), self.tables[0]
        if len(self.tables) == 1:  # its other fractions are the truth, or members that are not used
            free[table] = [
                at
                for at, name in zip(free[table], table.titles(free[table]), strict=True)
                if at in table.ids or is_level_name(name) or not table.is_real(at)
            ]
        return roles.infer_keys(free, self.tables, self.options)

    def refuse_keyless_outputs(self, member: Member, meaning: Meaning) -> None:
        """Of several named columns of fractions, one may be the key, as a quantile's level is."""
        are_named = member.titles and not all(title.isdecimal() for title in member.titles)
        is_guess = member.table in self.guessed and meaning.task != CLASSIFICATION
        if is_guess and are_named and member.width > 1:
            raise unclear_outputs(member.table, member.columns)

    def leans_on_key(self, members: list[Member], keys: Keys) -> bool:
        """Whether a wide table's whole numbers got their roles because its key names the rows."""
        table, options = self.tables[0], self.options
        if len(self.tables) > 1 or options.columns or options.model or not keys[table]:
            return False
        is_whole = (m.width == 1 and table.head_contents(m.columns[0]) == {WHOLE} for m in members)
        if len(members) > 1 and any(is_whole):
            return True
        is_presumed = keys[table][0] == 0 and not table.ids
        return is_presumed and 0 in self.candidates(table) and table.head_contents(0) == {WHOLE}

    def unexplained(self, table: FileTable, keys: Keys, meaning: Meaning) -> list[str]:
        """The columns that might have been the predictions, and are not part of the key."""
        rivals = [at for at in self.guessed[table].rivals or () if at not in keys[table]]
        return [
            name
            for at, name in zip(rivals, table.titles(rivals), strict=True)
            if meaning.form == "votes" or table.head_contents(at) != {TEXT} or is_label_name(name)
        ]

    def find_copies(self, keys: Keys, is_joined: bool, meaning: Meaning) -> list[list[Place]]:
        """Predictions differ between members, so a column that does not cannot hold them.

        Where rows are matched by position, their ids and truths show whether that is right.
        """
        doubtful = {name for x in self.guessed for name in self.unexplained(x, keys, meaning)}
        first, copies, names = self.tables[0], [], set(doubtful)
        if not is_joined:
            copies.append([Place(table, key) for table, key in keys.items() if key])
            names |= {x for x in first.titles(self.free[first]) if may_be_given(x, self.options)}
        for name in sorted(names):
            found = ((table, table.find(name)) for table in self.tables)
            places = [Place(x, (at,)) for x, at in found if at is not None and at in self.free[x]]
            is_lone = len(places) == 1 < len(self.tables)
            if is_lone and name in doubtful and not may_be_given(name, self.options):
                cause = (
                    f"cannot tell whether {name!r}, which only this file has, holds predictions."
                )
                raise UnclearError(
                    places[0].table.path,
                    cause,
                    [{"ignore": (*self.options.ignore, name)}, {"columns": (name,)}],
                )
            copies.append(places)
        return [places for places in copies if len(places) > 1]

    def rival_readings(self, members: list[Member], keys: Keys) -> list[Reading]:
        """The outputs as they were found, and then each other candidate, and all of them."""
        if not self.guessed:
            return []
        own = [member.table.names[at] for member in members for at in member.columns]
        table, found = next(iter(self.guessed.items()))
        rivals = [at for at in found.rivals or () if table.head_contents(at) != {TEXT}]
        rivals = rivals or [at for at in found.rivals or () if at not in keys[table]]
        rivals.sort(key=lambda at: at in keys[table] and table.head[:, at].is_unique().all())
        choices = [own, *([name] for name in table.titles(rivals))]
        choices += [list(table.titles(sorted([*found.columns, *rivals[:1]])))]
        return [{"columns": tuple(dict.fromkeys(names))} for names in choices]
