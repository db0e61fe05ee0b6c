# SPDX-License-Identifier: MIT
"""A matrix in a text file, which may also have a title, a header row and an index column."""

import itertools
import re
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from . import cells
from .cells import Row, Unreadable
from .int8 import MAX_SIZE, first_non_int8

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
NOT_IN_A_NUMBER = re.compile(r"[^0-9+\-.eE]")
BRACKET = re.compile(r"[][{}]")
LETTER = re.compile(r"[^\W\d_]|\ufffd")
NOT_A_NAME = re.compile(r"[+-]?(nan?|inf(inity)?|null|none|true|false|0x[\da-f]+)|#.*",
                        re.IGNORECASE)
INDEX_NAMES = {"", "index", "id", "row", "no", "no.", "unnamed: 0", "序号"}


def _is_name(cell: str) -> bool:
    return bool(LETTER.search(cell)) and not (NUMBER.fullmatch(cell) or NOT_A_NAME.fullmatch(cell))


def _counts(values: Sequence[object], first: int) -> bool:
    return all(str(value) == str(first + i) for i, value in enumerate(values))


def _names_an_index(row: Row, width: int) -> bool:
    first, *names = row.cells
    if len(row.cells) == width - 1:  # as R's write.table() does
        return row.line.startswith('"') and width > 2 and all(map(_is_name, row.cells))
    return len(row.cells) == width > 1 and first.lower() in INDEX_NAMES and (
        all(map(_is_name, names)) or _counts(names, 0) or _counts(names, 1))


def _is_heading(row: Row, width: int) -> bool:
    """A row of values with a mistake in it is not one."""
    filled = list(filter(None, row.cells))
    return (all(map(_is_name, filled)) or _names_an_index(row, width)
            or len(row.cells) != width and 2 * sum(map(_is_name, filled)) >= len(filled))


def _values(row: Row, skipped: int) -> NDArray[np.int8]:
    def problem(column: int, words: str) -> Unreadable:
        return Unreadable(f"line {row.number}, column {skipped + column + 1}: {words}")

    given = row.cells[skipped:]
    try:
        if NOT_IN_A_NUMBER.search("".join(given)):
            raise ValueError
        values = np.array(given, np.float64)
    except ValueError:
        column, cell = next(each for each in enumerate(given) if not NUMBER.fullmatch(each[1]))
        advice = "; write only the numbers, one row a line" if BRACKET.search(row.line) else ""
        raise problem(column, f"{cell[:40]!r} is not a number{advice}" if cell
                      else "no value") from None
    if found := first_non_int8(values):
        (column,), words = found
        raise problem(column, f"{given[column][:40]} {words}")
    return values.astype(np.int8)


def _doubts(matrix: NDArray[np.int8], headings: list[Row], has_index: bool) -> list[str]:
    doubts = []
    has_header = has_index or any(len(row.cells) == matrix.shape[1] for row in headings)
    if not has_header and min(matrix.shape) > 1 and _counts(matrix[0].tolist(), 0):
        doubts.append("the first row counts from 0, and is read as values; if it is a header "
                      "from pandas, save with header=False")
    column = matrix[:, 0].tolist()
    if not has_index and matrix.shape[1] > 1 and len(column) > (1 if headings else 2) and (
            _counts(column, 0) or headings and _counts(column, 1)):
        doubts.append("the first column counts the rows, and is read as values; if it is an "
                      "index, remove it")
    return doubts


def read(stream: BinaryIO) -> tuple[NDArray[np.int8], list[str], list[str]]:
    """The matrix, what was skipped, and warnings."""
    typical, rows = cells.read(stream)
    width, headings = len(typical.cells), []
    while (first := next(rows)).number < typical.number and _is_heading(first, width):
        headings.append(first)
    has_index = (any(_names_an_index(row, width) for row in headings[-1:])
                 or width > 1 and first != typical and all(
                     _is_name(row.cells[0]) for row in (first, typical)))

    parsed: list[NDArray[np.int8]] = []
    for row in itertools.chain([first], rows):
        if len(row.cells) > MAX_SIZE + has_index or len(parsed) == MAX_SIZE:
            raise Unreadable(f"line {row.number}: the limit is {MAX_SIZE} rows and {MAX_SIZE} "
                             "columns")
        parsed.append(_values(row, has_index))
        if len(parsed[-1]) != len(parsed[0]):
            raise Unreadable(f"line {row.number} has {len(parsed[-1])} values, but the rows before "
                             f"it have {len(parsed[0])}")
    matrix = np.stack(parsed)
    doubts = _doubts(matrix, headings, has_index)
    if len(matrix) == 1 and ";" in first.line and "," in first.line:
        doubts.append("its one line is read as one row, with decimal commas; if the semicolons "
                      "end rows, put each row on a line of its own")
    skipped = [f"line {row.number}" for row in headings] + ["the index column"] * has_index
    return matrix, skipped, doubts
