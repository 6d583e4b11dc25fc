"""Which files make up each member, what it is called, and which of a model's members it is."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .._inputs.faults import MemberMismatchError
from .._methods.model import Model
from .declarations import MLJAR_FILES
from .faults import FileError
from .names import Matcher, named, shown

DATA_SUFFIXES = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".parquet", ".pq", ".npy", ".npz")
is_part_name = named(r"part[-._]?\d.*|data_\d+|[0-9a-f]{32}-\d+|0{4}\d+")
is_stage_word = named(
    r"oof|sub|submission|train|test|val|valid|validation|holdout|cv|"
    r"preds?|predictions?|probas?|probs?"
)


def stem_of(path: Path) -> str:
    if path.is_dir() and path.suffix not in DATA_SUFFIXES:
        return path.resolve().name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def files_in(path: Path) -> list[Path]:
    """A file itself, or the data files below a folder."""
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.name.lower().endswith(DATA_SUFFIXES)
        and not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
        and not file.is_dir()
    ]
    if not found:
        raise FileError(path, f"this folder has no file that ends in {', '.join(DATA_SUFFIXES)}.")
    return [file for file in found if file.name in MLJAR_FILES] or found


def entries_of(folder: Path) -> list[Path]:
    """The members in a lone folder: what it holds, unless that is one table in parts."""
    if (folder / "model-output").is_dir():  # a whole hub
        folder /= "model-output"
    entries = list(dict.fromkeys(folder / x.relative_to(folder).parts[0] for x in files_in(folder)))
    is_one_table = all(
        "=" in entry.name if entry.is_dir() else is_part_name(entry.name.partition(".")[0])
        for entry in entries
    )
    return [folder] if is_one_table else entries


def name_members(files: Any) -> dict[str, Path]:
    """By a mapping's keys, NAME=path, the stem, or the folders that tell equal stems apart."""
    if isinstance(files, Mapping):
        return {str(name): Path(path) for name, path in files.items()}
    given = []
    for item in [files] if isinstance(files, str | os.PathLike) else files:
        name, equals, rest = item.partition("=") if isinstance(item, str) else ("", "", "")
        is_named = name and equals and not os.path.exists(item) and os.sep not in name
        given.append((name, Path(rest)) if is_named else ("", Path(item)))
    if len(given) == 1 and not given[0][0] and given[0][1].is_dir():
        given = [("", entry) for entry in entries_of(given[0][1])]
    namesakes = defaultdict(list)
    for name, path in given:
        namesakes[name or stem_of(path)].append(path)
    members: dict[str, Path] = {}
    for name, path in given:
        name = name or distinct_name(path, namesakes[stem_of(path)])
        if name in members:
            raise FileError(
                path, f"{members[name]} is also named {name!r}. Tell them apart with NAME=path."
            )
        members[name] = path
    return members


def distinct_name(path: Path, namesakes: list[Path]) -> str:
    """The nearest folders in which the paths differ."""
    own = Path(os.path.abspath(path)).parent.parts[::-1]
    rivals = [Path(os.path.abspath(x)).parent.parts[::-1] for x in namesakes]
    depths, n_kinds = [], 1
    for depth in range(len(own)):
        n_so_far = len({folders[: depth + 1] for folders in rivals})
        if n_so_far > n_kinds:
            depths.append(depth)
        n_kinds = n_so_far
    return "/".join(own[depth] for depth in depths[::-1]) or stem_of(path)


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def without_stages(names: list[str]) -> list[str]:
    return [" ".join(x for x in words_of(name) if not is_stage_word(x)) for name in names]


def differing_parts(names: list[str]) -> list[str]:
    """Names without the words that all begin or end with. A bare number names no model."""
    words: Any = [name.split() for name in without_stages(names)]
    for _ in "start", "end":
        n_shared = len(os.path.commonprefix(words))  # noqa: RUF071
        words = [own[n_shared:][::-1] for own in words]
    return [" ".join(own) if re.search(r"[^\W\d]{2}|^\D+$", "".join(own)) else "" for own in words]


def is_named_as_member(name: str, model: Model) -> bool:
    own, *expected = without_stages([name, *(model.schema.names or ())])
    return name in (model.schema.names or ()) or (own != "" and own in expected)


def match_members(given: list[str], model: Model, may_have_others: bool) -> dict[str, str]:
    """For each given member, the model's name for it."""
    expected, unused = model.schema.member_titles, model.reader.unused
    matcher = Matcher(expected)
    pairs = {x: expected[at] for x in given if (at := matcher.find(x)) is not None}
    shortenings: list[Callable[[list[str]], list[str]]] = [without_stages, differing_parts]
    for shorten in shortenings:
        short = shorten(expected)
        for name, own in zip(given, shorten(given), strict=True):
            is_taken = may_have_others and len(pairs) == len(expected)
            if name not in pairs and own and short.count(own) == 1 and not is_taken:
                pairs[name] = expected[short.index(own)]
        if pairs:
            break  # some names agree in full, so the others must too
    for own, count in Counter(pairs.values()).most_common(1):
        if count > 1:
            twins = shown(name for name in pairs if pairs[name] == own)
            raise ValueError(f"{twins} all match the model's member {own!r}. Give only one.")
    absent = [at for at, name in enumerate(expected) if name not in pairs.values()]
    unknown = [] if may_have_others else [name for name in given if name not in pairs]
    if not unknown and pairs and (model.reader.omit or unused is not None):
        absent = [
            at for at in absent if not model.reader.omit and not (unused is not None and unused[at])
        ]
    if absent or unknown:
        cause = MemberMismatchError([expected[at] for at in absent], unknown)
        cure = " If a file is a member under another name, give it as NAME=path."
        raise ValueError(f"{cause}{cure * bool(absent and unknown)}")
    return pairs
