# SPDX-License-Identifier: MIT
"""Reading and writing the user's matrices."""

import io
import math
import re
import sys
import tokenize
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

from ..report import Failure
from . import files, text

MAX_SIZE = 8192
MAX_LINE = 64 * MAX_SIZE
NPY_MAGIC = b"\x93NUMPY"

# A spreadsheet's error value, such as #N/A or #REF!, is a bad cell and not a comment.
COMMENT = re.compile(r"#(?!N/A\b|[A-Z/0]+[!?]|#+[,;\t])|^\s*(%|//|sep=.\s*$)")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
NOT_IN_A_NUMBER = re.compile(r"[^0-9+\-.eE]")
# Exactly three digits after the comma could be a thousands separator.
DECIMAL_COMMA = re.compile(r"[+-]?\d+,(?!\d{3}$)\d+([eE][+-]?\d+)?", re.ASCII)


def _bad(path: Path | str, problem: str) -> Failure:
    return Failure("bad-input", f"{path}: {problem}")


def read_npy_header(path: Path | str, stream: IO[bytes]
                    ) -> tuple[tuple[int, ...], Literal["C", "F"], np.dtype[Any]]:
    """The shape, order and type of an array of numbers."""
    npy: Any = np.lib.format
    try:
        old = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        shape, column_major, dtype = header(stream)
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError, RecursionError):
        raise _bad(path, "not a .npy file, or its header is damaged") from None
    if dtype.kind not in "biuf" or min(shape, default=0) < 0:
        raise _bad(path, f"holds {dtype} of shape {shape}, not an array of real numbers")
    return shape, "F" if column_major else "C", dtype


def cut_short(path: Path | str, shape: tuple[int, ...], dtype: np.dtype[Any], size: int) -> Failure:
    return _bad(path, f"cut short: shape {shape} needs {math.prod(shape) * dtype.itemsize} bytes, "
                f"and there are {size}")


def read_npy(path: Path, stream: io.BufferedReader,
             check_shape: Callable[[tuple[int, ...]], None]) -> NDArray[Any]:
    """Reads an array of numbers. The caller may refuse its shape before any data is read."""
    shape, order, dtype = read_npy_header(path, stream)
    check_shape(shape)
    size = math.prod(shape) * dtype.itemsize
    data = stream.read(size)
    if len(data) < size:
        raise cut_short(path, shape, dtype, len(data))
    return np.frombuffer(data, dtype).reshape(shape, order=order)


def first_non_int8(values: NDArray[Any]) -> tuple[tuple[int, ...], str] | None:
    """The index of the first value that is not an int8, and what is wrong with it."""
    wrong = (values > 127) | (values.astype(np.float32) < -128 if values.dtype.kind in "if"
                              else False)
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if not wrong.any():
        return None
    index = tuple(int(i) for i in np.unravel_index(wrong.argmax(), values.shape))
    outside = not -128 <= values[index].item() <= 127
    return index, "is outside int8's range, -128 to 127" if outside else "is not a whole number"


def _read_npy_matrix(path: Path, stream: io.BufferedReader) -> NDArray[np.int8]:
    def check_shape(shape: tuple[int, ...]) -> None:
        if len(shape) != 2:
            raise _bad(path, f"has shape {shape}, but a matrix has two dimensions")
        if max(shape) > MAX_SIZE:
            raise _bad(path, f"is {shape[0]}x{shape[1]}; the limit is {MAX_SIZE} each way")

    values = read_npy(path, stream, check_shape)
    if found := first_non_int8(values):
        (row, column), problem = found
        raise _bad(path, f"row {row + 1}, column {column + 1} (index [{row}, {column}]): "
                   f"{values[row, column]} {problem}")
    return np.ascontiguousarray(values, np.int8)


def _split(line: str) -> list[str]:
    """Cells, by the strongest separator in the line: semicolons, then commas, then blanks."""
    words = line.split()
    if ";" in line:
        cells = [cell.strip() for cell in line.split(";")]
    elif "," in line and not (len(words) > 1 and all(map(DECIMAL_COMMA.fullmatch, words))):
        cells = [cell.strip() for cell in line.split(",")]
    else:
        cells = words
    if '"' in line:
        cells = [cell.strip('"').strip() for cell in cells]
    if "," in "".join(cells):
        cells = [c.replace(",", ".") if DECIMAL_COMMA.fullmatch(c) else c for c in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _empty_between_tabs(line: str) -> set[int]:
    """Two tabs in a row may be layout or a blank cell. Layout is the same in every row."""
    cells = line.rstrip().split("\t") if "\t" in line and not re.search(r"[ ;]|,\t", line) else []
    return {column for column, cell in enumerate(cells) if not cell}


def _rows_of_cells(path: Path, stream: BinaryIO) -> Iterator[tuple[int, list[str]]]:
    layout = None
    for number, line in enumerate(text.lines(stream, MAX_LINE), 1):
        if len(line) > MAX_LINE:
            raise _bad(path, f"line {number} is too long; the limit is {MAX_SIZE} columns")
        if "\0" in line:
            raise _bad(path, "is neither text nor a .npy file; save it as CSV")
        if not line.isascii():
            # Full-width digits and commas, the typographic minus, and stray byte order marks.
            line = unicodedata.normalize("NFKC", line).replace("\u2212", "-").replace("\ufeff", "")
        line = COMMENT.split(line, 1)[0].strip("\x1a")
        if cells := _split(line):
            empty = _empty_between_tabs(line)
            layout = empty if layout is None else layout
            if empty != layout:
                raise _bad(path, f"line {number}, column {min(empty ^ layout) + 1}: this row or "
                           "the first has no value there; put one tab between values")
            yield number, cells


def _parse_row(path: Path, number: int, cells: list[str], first: bool) -> NDArray[np.int8]:
    try:
        if NOT_IN_A_NUMBER.search("".join(cells)):
            raise ValueError
        values = np.array(cells, np.float64)
    except ValueError:
        column = next(i for i, cell in enumerate(cells) if not NUMBER.fullmatch(cell))
        problem = f"{cells[column][:40]!r} is not a number" if cells[column] else "no value"
        advice = "; start a title or a header with #" if first else ""
        raise _bad(path, f"line {number}, column {column + 1}: {problem}{advice}") from None
    if found := first_non_int8(values):
        (column,), problem = found
        raise _bad(path, f"line {number}, column {column + 1}: {cells[column][:40]} {problem}")
    return values.astype(np.int8)


def _read_text_matrix(path: Path, stream: BinaryIO) -> NDArray[np.int8]:
    rows: list[NDArray[np.int8]] = []
    for number, cells in _rows_of_cells(path, stream):
        if len(cells) > MAX_SIZE or len(rows) == MAX_SIZE:
            raise _bad(path, f"line {number}: the limit is {MAX_SIZE} rows and {MAX_SIZE} columns")
        rows.append(_parse_row(path, number, cells, first=not rows))
        if len(cells) != len(rows[0]):
            raise _bad(path, f"line {number} has {len(cells)} values, but the rows before it have "
                       f"{len(rows[0])}")
    if not rows:
        raise _bad(path, "holds no numbers")
    return np.stack(rows)


def read_matrix(path: Path) -> NDArray[np.int8]:
    with files.open_input(path) as stream:
        if stream.peek(len(NPY_MAGIC)).startswith(NPY_MAGIC) or path.suffix.lower() == ".npy":
            return _read_npy_matrix(path, stream)
        return _read_text_matrix(path, stream)


def _write_csv(stream: BinaryIO, matrix: NDArray[Any]) -> None:
    for row in matrix:
        stream.write(",".join(map(str, row.tolist())).encode() + b"\n")


def write_array(path: Path | None, array: NDArray[Any]) -> None:
    """As .npy if that is the suffix. Otherwise it must be a matrix, and is written as CSV, by
    default to standard output."""
    if not path:
        _write_csv(sys.stdout.buffer, array)
        sys.stdout.flush()
        return
    with files.replacing(path) as stream:
        if path.suffix.lower() == ".npy":
            np.save(stream, array)
        else:
            _write_csv(stream, array)
