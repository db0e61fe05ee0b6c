# SPDX-License-Identifier: MIT
"""A matrix in a text file, which may also have a title, a header row and an index column."""

import csv
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import text

MAX_SIZE = 8192
MAX_LINE = 64 * MAX_SIZE
SAMPLED_LINES = 20
NOT_INT8 = "is not a whole number in int8's range, -128 to 127"
TRAILING = ",; \t\x1a"

# Spreadsheet errors (#N/A, ####) are bad cells, and "#,a,b" is a header. They are not comments.
COMMENT = re.compile(r"#(?!N/A\b|[A-Z/0]+[!?]|#{1,255}[,;\t]|(?<=^#) ?([,;]\w|\t0\t))"
                     r"|//|^\s*(%|```|sep=)")
# These list coordinates, or one column after another. "# type" is Octave's.
OTHER_FORMAT = re.compile(r"%%MatrixMarket|# type: (sparse|diagonal|permutation|u?int\d|\w+_range)")
# Exactly three digits after a comma could be thousands.
NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.I)
# A name has a letter, and is not a value of another kind, such as NaN, 1e3, 0x7f or #N/A.
NAME = re.compile(r"(?![+-]?((nan?|n/a|inf|null|none|true|false)$|[\d.,]+e[+-]?\d|0x|#))"
                  r".*([^\W\d]|\ufffd)", re.I)
INDEX_NAMES = {"", "#", "index", "id", "name", "row", "no", "no.", "unnamed: 0", "序号"}


class Row(NamedTuple):
    number: int
    line: str
    cells: list[str]


def _lines(stream: BinaryIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.lines(stream, MAX_LINE), 1):
        if "\0" in line:
            raise ValueError("is neither text nor a .npy file; save it as CSV")
        if len(line) > MAX_LINE:
            raise ValueError(f"line {number} is too long; the limit is {MAX_SIZE} columns")
        if OTHER_FORMAT.match(line):
            raise ValueError(f"cannot read the format {line[:60]!r}; save the full matrix as CSV")
        # Full-width digits and commas, the typographic minus, and stray byte order marks.
        line = unicodedata.normalize("NFKC", line).replace("\u2212", "-").replace("\ufeff", "")
        line = COMMENT.split(line, 1)[0].rstrip()
        if re.search(r'[^\s",;\x1a]', line):
            # Excel quotes a whole row that was pasted into one cell.
            yield number, re.sub(r'^"([-+\deE.,;\s]*)"$', r"\1", line)


def _separator(sample: list[str]) -> str:
    row = sample[-1].rstrip(TRAILING)
    if ";" in row or re.search(r"\d,00+;", sample[-1]):  # but "1,0;" is a row from MATLAB
        return ";"
    if re.search(r"[^,\s] *\t\s*[^,\s]", row):
        mixed = any(" " in line and not any(map(NAME.match, line.split())) for line in sample)
        return " " if mixed else "\t"
    words = row.split()
    decimal_commas = len(words) > 1 and all("," in w and NUMBER.fullmatch(w) for w in words)
    return "," if "," in row and not decimal_commas else " "


def _rows(stream: BinaryIO) -> Iterator[Row]:
    """The sample's last row of several values is past any title, so it decides the separator."""
    lines = _lines(stream)
    sample = list(itertools.islice(lines, SAMPLED_LINES))
    texts = [line for _, line in sample if re.search(r"\d", line)]
    if not texts:
        raise ValueError("holds no numbers")
    texts = [line for line in texts if re.search(r"[\s,;]", line.strip(TRAILING))] or texts
    separator = _separator(texts)
    # Tabs that line up the values leave the same empty cells in every row.
    padding = {i for i, cell in enumerate(texts[-1].split("\t")) if not cell and separator == "\t"}
    for number, line in itertools.chain(sample, lines):
        bare = (line if separator == "\t" else " ".join(line.split())).rstrip(TRAILING)
        cells = next(csv.reader([bare], delimiter=separator, skipinitialspace=True))
        yield Row(number, line, [c.strip() for i, c in enumerate(cells) if c or i not in padding])


def _counts(values: Iterable[object], first: int) -> bool:
    return all(str(value) == str(i) for i, value in enumerate(values, first))


def _layout(sample: list[Row]) -> tuple[int, list[str], bool]:
    """How many rows are headings, the header among them, and whether there is an index column."""
    last, width = sample[-1], len(sample[-1].cells)
    labels = [row.cells[0] for row in sample]
    labelled = bool(re.match(r'"\w+"[\s,;]+[-\d]', last.line)  # R quotes only the index
                    or min(width, len(sample)) > 1 and (not labels[-1] or NAME.match(labels[-1]))
                    and not any(map(NUMBER.fullmatch, labels)))
    header: list[str] = []
    has_index = labelled
    for count, (_, line, cells) in enumerate(sample):
        if len(cells) == width - 1 and line[0] == " " != last.line[0]:
            cells = ["", *cells]  # pandas prints spaces above the index
        corner, *columns = cells
        above_index = len(cells) >= width > 1 and corner.lower() in INDEX_NAMES
        numbered = len(cells) >= width > 1 and labels[-1] != "" and not header and (
            above_index and (_counts(columns, 0) or _counts(columns, 1))
            or bool(NAME.match(corner)) and not labelled and _counts(columns, 0))
        # A row of values with a mistake in it has the usual width, and is not mostly names.
        majority = sum(1 if NAME.match(cell) else -1 for cell in cells[labelled:] if cell)
        is_heading = numbered or majority > 0 or majority == 0 and len(cells) != width
        if not is_heading or count == len(sample) - 1:
            break
        if len(cells) >= width - labelled:  # R has no name for the index
            header, has_index = cells, labelled or numbered or above_index
    return count, header, has_index


@functools.lru_cache(1024)
def _int8(cell: str) -> int | None:
    value = float(cell.replace(",", ".") if NUMBER.fullmatch(cell) else "nan")
    return int(value) if value in range(-128, 128) else None


def _values(row: Row, skipped: int) -> NDArray[np.int8]:
    values = list(map(_int8, row.cells[skipped:]))
    if None not in values:
        return np.array(values, np.int8)
    column = skipped + values.index(None)
    problem = f"{row.cells[column][:40]!r} {NOT_INT8}" if row.cells[column] else "no value"
    if re.search(r"[][{}]", row.line):
        problem = "this looks like source code; write only the numbers, one row a line"
    raise ValueError(f"line {row.number}, column {column + 1}: {problem}")


def _doubts(matrix: NDArray[np.int8], last: Row, headings: int, header: list[str], has_index: bool
            ) -> Iterator[str]:
    if not header and len(matrix) > 1 and _counts(matrix[0], 0):
        yield "the first row is read as values; if it is pandas' header, save with header=False"
    if not has_index and len(last.cells) > 1 and (
            _counts(matrix[:, 0], 0) or headings and _counts(matrix[:, 0], 1)):
        yield "the first column is read as values; if it is an index, remove it"
    if len(header) > len(last.cells) and re.search("[,;\t]", last.line):
        yield f"the header has {len(header)} columns, but the rows have {len(last.cells)}"
    if re.fullmatch(r"\s*[+-]?\d+,0+", last.line) and not matrix[:, 1:].any():
        yield "the commas are read as separators, but could be decimal or thousands marks"
    if len(matrix) == 1 and not headings and re.search(r",\d+; *\S", last.line):
        yield "the semicolons are read as separators, but could be the ends of rows"


def read(stream: BinaryIO) -> tuple[NDArray[np.int8], list[str], list[str]]:
    """The matrix, what was skipped, and warnings. A ValueError says what is wrong with the file."""
    rows = _rows(stream)
    sample = list(itertools.islice(rows, SAMPLED_LINES))
    headings, header, has_index = _layout(sample)
    parsed: list[NDArray[np.int8]] = []
    for row in itertools.chain(sample[headings:], rows):
        if len(row.cells) > MAX_SIZE + has_index or len(parsed) == MAX_SIZE:
            raise ValueError(f"line {row.number}: the limit is {MAX_SIZE} rows and columns")
        parsed.append(_values(row, has_index))
        if len(parsed[-1]) != len(parsed[0]):
            raise ValueError(f"line {row.number} has {len(parsed[-1])} values, but the rows before "
                             f"it have {len(parsed[0])}")
    matrix = np.stack(parsed)
    skipped = [f"line {row.number}" for row in sample[:headings]] + ["the index column"] * has_index
    return matrix, skipped, list(_doubts(matrix, sample[-1], headings, header, has_index))
