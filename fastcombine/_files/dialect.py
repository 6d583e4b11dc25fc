"""Works out from its first lines how a CSV file was saved."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .faults import FileError, UnclearError
from .names import INTEGER, MISSING, is_prediction_name, is_truth_name, named

# A comma may be a decimal mark, so any other separator that fits is preferred to it.
SEPARATORS = "\t;|,"
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf(inity)?", re.IGNORECASE)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
is_heading = named(r"(.+[\W_])?id|(?-i:.*[a-z]I[dD])|key|file(name)?|class|category")

Record = tuple[int, int, list[str]]  # a row's first line, the line after its last, and its cells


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
    if lines and all(
        " " in x.strip() and all(map(NUMBER.fullmatch, x.split())) for x in lines[:20]
    ):
        separator = " " if "," not in lines[0] else separator  # as NumPy's savetxt writes
    records = split(lines, separator)
    if not records:
        raise FileError(path, "the file is empty.")
    width = commonest_width(records)
    if has_row_names(lines, records, width):
        records[0][2].insert(0, "")
    folded = {name.casefold() for name in wanted if name and not NUMBER.fullmatch(name)}

    def is_named(row: list[str]) -> bool:
        return any(cell.casefold() in folded for cell in row)

    has_columns = any(cell for _, _, row in records for cell in row[1:])

    def is_title(at: int) -> bool:
        row = records[at][2]
        if not has_columns and any(is_known(x[2][0]) for x in records[at + 1 : 4]):
            return True
        is_lone = has_columns and not any(row[1:]) and not NUMBER.fullmatch(row[0])
        return is_lone or len(row) not in (width, width - 1) or row[0].startswith("# ")

    candidates = [at for at in range(min(len(records), 50)) if not is_title(at)]
    if not candidates:
        raise FileError(path, "no header or table starts in the first 50 lines.")
    top = next((at for at in candidates if is_named(records[at][2])), candidates[0])
    first, *body = (row for _, _, row in records[top:])
    if header is None:
        header = is_named(first) or is_header(path, first, body)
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
        is_cut_short = sum(line.count('"') for line in lines) % 2
        cause = (
            "a quotation mark is unpaired" if is_cut_short else "the file has a header but no rows"
        )
        raise FileError(path, f"{cause}.")
    is_padded = any(
        line.strip("\r\n") != line.strip() or f" {separator}" in line or f"{separator} " in line
        for line in lines[records[top][1] :]
    )
    n_before = records[top][1] if header else 0
    return Dialect(separator, n_before, first if header else None, rows, is_padded)


def split(lines: list[str], separator: str) -> list[Record]:
    """The rows that are not blank."""
    reader, records, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 0
    for row in reader:
        if "".join(row).strip():
            records.append((start, reader.line_num, [cell.strip() for cell in row]))
        start = reader.line_num
    return records


def has_row_names(lines: list[str], records: list[Record], width: int) -> bool:
    """R's write.table quotes them, and leaves them out of the header."""
    if len(records) < 2 or len(records[0][2]) != width - 1 or not records[1][2][-1]:
        return False
    are_quoted = all(lines[start].startswith('"') for start, _, _ in records[:2])
    return are_quoted and not any(map(is_known, records[1][2]))


def commonest_width(records: list[Record]) -> int:
    return Counter(len(row) for _, _, row in reversed(records)).most_common(1)[0][0]


def fit_of(records: list[Record]) -> tuple[bool, bool]:
    """Whether a separator splits the rows at all, and whether it splits most of them alike."""
    if not records or (width := commonest_width(records)) == 1:
        return False, False
    return True, sum(len(row) == width for _, _, row in records) > len(records) / 2


def is_known(cell: str) -> bool:
    """Whether a cell is a usual name of a column. A single letter may as well be a label."""
    return len(cell) > 1 and any(x(cell) for x in (is_heading, is_truth_name, is_prediction_name))


def is_header(path: Path, first: list[str], body: list[list[str]]) -> bool:
    def below(at: int) -> list[str]:
        return [row[at] for row in body if at < len(row) and row[at] not in MISSING]

    def heads_numbers(at: int) -> bool:
        return any(map(NUMBER.fullmatch, below(at))) and all(map(NUMBER.fullmatch, below(at)[:20]))

    words = [at for at, x in enumerate(first) if x not in MISSING and not NUMBER.fullmatch(x)]
    if any(map(heads_numbers, words)) or any(is_known(first[at]) for at in words):
        return True
    # A name is no fraction, and does not come again in its own column.
    if any(NUMBER.fullmatch(cell) and not INTEGER.fullmatch(cell) for cell in first):
        return False
    if any(first[at] in below(at) for at in words):
        return False
    if not words:
        # pandas numbers unnamed columns from 0, and classes are often named by numbers.
        cells = first[1:] if first[0] == "" else first
        is_numbering = cells == [str(at) for at in range(len(cells))]
        has_whole_row = any(all(map(INTEGER.fullmatch, row[first[0] == "" :])) for row in body)
        could_name = all(map(INTEGER.fullmatch, cells)) and len(set(cells)) == len(cells)
        if is_numbering and (first[0] == "" or not has_whole_row):
            return True
        if not is_numbering and (has_whole_row or not could_name or len(cells) == 1):
            return False
    elif first[0] == "" or not body:
        return True
    raise UnclearError(
        path,
        f"the first line, {', '.join(first[:5])!r}, could be a header or a row.",
        [{"header": True}, {"header": False}],
    )


def decimal_mark(path: object, separator: str, cells: list[str]) -> str:
    """The decimal mark of some cells that are known to hold numbers."""
    marked = [cell for cell in cells if NUMBER.fullmatch(cell) and ("," in cell or "." in cell)]
    mark = "," if any("," in cell for cell in marked) else "."
    if marked and (mark == "," or separator == ";") and all(map(GROUPED.fullmatch, marked)):
        raise UnclearError(
            path,
            f"{marked[0]} could have a decimal mark, or a thousands separator, which must go.",
            [{"decimal": mark}],
        )
    return mark
