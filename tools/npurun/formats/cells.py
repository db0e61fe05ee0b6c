# SPDX-License-Identifier: MIT
"""A text file of numbers as rows of cells, without its comments."""

import csv
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from . import text
from .int8 import MAX_SIZE

MAX_LINE = 64 * MAX_SIZE
# The last of this many lines is past any title and header, so it shows what a row looks like.
SAMPLED_LINES = 20

# A spreadsheet's error value, such as #N/A or ####, is a bad cell and not a comment.
COMMENT = re.compile(r"#(?!N/A\b|[A-Z/0]+[!?]|#+[,;\t])|//|^\s*(%|sep=.\s*$)")
# This # is the name of an index column, or was put before a header that has no name for it.
HASH_CELL = re.compile(r"^# ?(?=[,;]|\t0\t)")
# Exactly three digits after the comma could be a thousands separator.
DECIMAL_COMMA = re.compile(r"[+-]?\d+,(?!\d{3}$)\d+([eE][+-]?\d+)?", re.ASCII)
TWO_NUMBERS = re.compile(r'[\d.]"?[\s,;]+["+.-]*\d')
SPACED_NUMBERS = re.compile(r"[\s+-]*\d(.*\d)? +[+-]?\d")


class Unreadable(Exception):
    """What is wrong with the file, in words for the user."""


class Row(NamedTuple):
    number: int
    line: str
    cells: list[str]


def _lines(stream: BinaryIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.lines(stream, MAX_LINE), 1):
        if len(line) > MAX_LINE:
            raise Unreadable(f"line {number} is too long; the limit is {MAX_SIZE} columns")
        if "\0" in line:
            raise Unreadable("is neither text nor a .npy file; save it as CSV")
        if re.match(r"%%MatrixMarket", line, re.IGNORECASE):
            raise Unreadable("is in the MatrixMarket format; save it as CSV or .npy")
        if not line.isascii():
            # Full-width digits and commas, the typographic minus, and stray byte order marks.
            line = unicodedata.normalize("NFKC", line).replace("\u2212", "-").replace("\ufeff", "")
        line = COMMENT.split(HASH_CELL.sub("", line), 1)[0].rstrip("\x1a,; \t")
        if line.strip('",; \t'):
            yield number, line


def _separator(lines: list[str]) -> str:
    row = next(filter(TWO_NUMBERS.search, reversed(lines)), lines[-1])
    words = row.replace('"', "").split()
    if ";" in row:
        return ";"
    if "," in row and not (len(words) > 1 and all(map(DECIMAL_COMMA.fullmatch, words[1:]))):
        return ","
    return "\t" if "\t" in row.strip() and not any(map(SPACED_NUMBERS.match, lines)) else " "


def _split(number: int, line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise Unreadable(f"line {number} has a value that is too long") from None
    cells = [cell.strip() for cell in cells]
    if "," in "".join(cells):
        cells = [c.replace(",", ".") if DECIMAL_COMMA.fullmatch(c) else c for c in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read(stream: BinaryIO) -> tuple[Row, Iterator[Row]]:
    """A typical row, and then all the rows. One separator holds for the whole file."""
    lines = _lines(stream)
    sample = list(itertools.islice(lines, SAMPLED_LINES))
    if not sample:
        raise Unreadable("holds no numbers")
    separator = _separator([line for _, line in sample])
    # Tabs that line up the values leave the same empty cells in every row.
    padding = {column for column, cell in enumerate(_split(*sample[-1], separator))
               if separator == "\t" and not cell}

    def row(number: int, line: str) -> Row:
        cells = _split(number, line, separator)
        if padding and not any(cells[column] for column in padding if column < len(cells)):
            cells = [cell for column, cell in enumerate(cells) if column not in padding]
        return Row(number, line, cells)

    return row(*sample[-1]), itertools.starmap(row, itertools.chain(sample, lines))
