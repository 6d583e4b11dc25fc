"""Matches names as people type them: of members, columns and classes."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

INTEGER = re.compile(r"([+-]?\d{1,30})(?:[.,]0*)?")
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None")


class FileError(ValueError):
    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        return f"{self.args[0]}: {self.args[1]}"


def loose(text: str) -> int | str:
    """What stays the same however a name is typed."""
    whole = INTEGER.fullmatch(text.strip())
    if whole:
        return int(whole[1])
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


class Matcher:
    """Finds a text among names: exactly, or else loosely if that leaves no doubt."""

    def __init__(self, names: Iterable[Any]) -> None:
        self.exact = {str(name): at for at, name in enumerate(names)}
        self.alike = defaultdict(list)
        for name, at in self.exact.items():
            self.alike[loose(name)].append(at)

    def find(self, text: str) -> int | None:
        if text in self.exact:
            return self.exact[text]
        alike = self.alike.get(loose(text), [])
        return alike[0] if len(alike) == 1 else None


def as_classes(texts: Iterable[str]) -> NDArray[Any]:
    """Sorted labels. Whole numbers sort as numbers, and become them if that loses nothing."""
    labels = sorted(set(texts) - {""})
    numbers = [label for label in labels if label not in MISSING]
    if not numbers or not all(isinstance(loose(label), int) for label in numbers):
        return np.array(labels, str)
    # Of several spellings of one number, the shortest stands for all.
    by_value = {loose(label): label for label in sorted(numbers, key=len, reverse=True)}
    labels = [by_value[value] for value in sorted(by_value)]
    is_plain = all(str(loose(label)) == label and len(label) < 19 for label in labels)
    return np.array(labels).astype(np.int64 if is_plain else str)


def as_given_classes(texts: list[str]) -> NDArray[Any]:
    """Labels in the order given, of the type that they would have in a file."""
    return np.array(texts).astype(as_classes(texts).dtype.type)


def stem_of(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def name_members(files: Any) -> dict[str, Path]:
    """By a mapping's keys, NAME=path, the file's stem, or its folder if stems are equal."""
    if isinstance(files, Mapping):
        return {str(name): Path(path) for name, path in files.items()}
    given = []
    for item in [files] if isinstance(files, str | os.PathLike) else files:
        name, equals, rest = item.partition("=") if isinstance(item, str) else ("", "", "")
        is_named = name and equals and not os.path.exists(item) and os.sep not in name
        given.append((name, Path(rest)) if is_named else ("", Path(item)))
    stems = Counter(stem_of(path) for name, path in given if not name)
    members: dict[str, Path] = {}
    for name, path in given:
        name = name or (stem_of(path) if stems[stem_of(path)] == 1 else path.absolute().parent.name)
        if name in members:
            raise FileError(
                path, f"{members[name]} is also named {name!r}. Tell them apart with NAME=path."
            )
        members[name] = path
    return members
