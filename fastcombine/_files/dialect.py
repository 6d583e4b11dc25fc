"""Works out from its first lines how a CSV file was saved."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .names import INTEGER, MISSING, FileError

# A comma may be a decimal mark, so any other separator that fits is preferred to it.
SEPARATORS = "\t;|,"
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf(inity)?", re.IGNORECASE)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Dialect:
    separator: str
    n_lines_before: int  # the title and the header
    names: list[str] | None
    rows: list[list[str]]  # the first ones, trimmed, and all of one width
    is_padded: bool


def sniff(path: Path, lines: list[str], header: bool | None, wanted: list[str]) -> Dialect:
    """`wanted` are column names that the user gave, and that therefore mark the header."""
    separator = max(SEPARATORS, key=lambda mark: fit_of(split(lines, mark)))
    records = split(lines, separator)
    if not records:
        raise FileError(path, "the file is empty.")
    width = commonest_width(records)
    folded = {name.casefold() for name in wanted if name}

    def is_named(row: list[str]) -> bool:
        return any(cell.strip().casefold() in folded for cell in row)

    has_columns = any(cell.strip() for _, _, row in records for cell in row[1:])

    def is_title(row: list[str]) -> bool:
        is_lone = has_columns and not "".join(row[1:]).strip() and not NUMBER.fullmatch(row[0])
        return is_lone or len(row) not in (width, width - 1) or row[0].startswith("# ")

    candidates = [at for at, (_, _, row) in enumerate(records[:50]) if not is_title(row)]
    if not candidates:
        raise FileError(path, "no header or table starts in the first 50 lines.")
    top = next((at for at in candidates if is_named(records[at][2])), candidates[0])
    first, *body = ([cell.strip() for cell in row] for _, _, row in records[top:])
    if header is None:
        header = is_named(first) or looks_like_header(path, first, body)
    if top and not header:
        raise FileError(
            path,
            f"line {records[0][0] + 1} does not fit the rows below, which have {width} fields "
            "and no header. If they hold decimal commas, save the file with semicolons.",
        )
    if len(first) < width and not any(row[width - 1 :] > [""] for row in body):
        first.append("")  # the rows end in a separator
    elif len(first) < width:
        raise FileError(
            path,
            f"line {records[top][0] + 1} has {len(first)} fields, but the rows below have {width}.",
        )
    rows = [(row + [""] * width)[:width] for row in (body if header else [first, *body])]
    if not rows:
        raise FileError(path, "the file has a header but no rows.")
    is_padded = any(
        line != line.strip(" ") or f" {separator}" in line or f"{separator} " in line
        for line in lines[records[top][1] :]
    )
    return Dialect(
        separator,
        records[top][1] if header else records[top][0],
        first if header else None,
        rows,
        is_padded,
    )


def is_fraction(text: str) -> bool:
    return bool(NUMBER.fullmatch(text)) and not INTEGER.fullmatch(text)


def split(lines: list[str], separator: str) -> list[tuple[int, int, list[str]]]:
    """The rows that are not blank, each with its first line and the line after its last."""
    reader, records, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 0
    for row in reader:
        if "".join(row).strip():
            records.append((start, reader.line_num, row))
        start = reader.line_num
    return records


def commonest_width(records: list[tuple[int, int, list[str]]]) -> int:
    return Counter(len(row) for _, _, row in reversed(records)).most_common(1)[0][0]


def fit_of(records: list[tuple[int, int, list[str]]]) -> tuple[bool, bool]:
    """Whether a separator splits the rows at all, and whether it splits most of them alike."""
    if not records or (width := commonest_width(records)) == 1:
        return False, False
    return True, sum(len(row) == width for _, _, row in records) > len(records) / 2


def looks_like_header(path: Path, first: list[str], body: list[list[str]]) -> bool:
    if all(NUMBER.fullmatch(cell) or cell in MISSING for cell in first) and first[0]:
        # pandas numbers unnamed columns from 0, and classes are often named by numbers.
        could_name = all(cell.isdecimal() for cell in first) and len(set(first)) == len(first)
        is_numbering = first == [str(at) for at in range(len(first))]
        if (
            could_name
            and body
            and not any(all(cell.lstrip("-").isdecimal() for cell in row) for row in body)
        ):
            if is_numbering or (
                len(first) > 1
                and all(cell.startswith(("0", "1")) or "e-" in cell for cell in body[0])
            ):
                return True
        elif is_numbering:
            raise FileError(
                path, "the first line could be a header or a row: pass --header or --no-header."
            )
        return False
    if any(map(is_fraction, first)):
        return False
    # A name does not come again in its own column, but a label does.
    texts = [(at, cell) for at, cell in enumerate(first) if cell and not NUMBER.fullmatch(cell)]
    return first[0] == "" or not all(
        any(row[at : at + 1] == [cell] for row in body) for at, cell in texts
    )


def decimal_mark(path: Path, separator: str, cells: list[str]) -> str:
    """The decimal mark of some cells that are known to hold numbers."""
    marked = [cell for cell in cells if NUMBER.fullmatch(cell) and ("," in cell or "." in cell)]
    has_comma = any("," in cell for cell in marked)
    if marked and (has_comma or separator == ";") and all(map(GROUPED.fullmatch, marked)):
        raise FileError(
            path, f"{marked[0]} could have a decimal mark or a thousands separator: pass --decimal."
        )
    return "," if has_comma else "."
