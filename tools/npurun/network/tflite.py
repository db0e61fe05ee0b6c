# SPDX-License-Identifier: MIT
"""Reading a .tflite file. Fields are numbered as in TensorFlow Lite's schema, version 3."""

import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table
from numpy.typing import NDArray

from ..formats import files
from ..report import Failure

MOST_BYTES = 32 << 20
MOST_TABLES = 8000
MOST_AXES = 6

# In the order of their codes.
OPERATOR_NAMES = Path(__file__).with_name("operator-names.txt").read_text().split()
TYPE_NAMES = ("float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 "
              "complex128 uint64 resource variant uint32 uint16 int4 bfloat16").split()


class Unusable(Exception):
    """What is wrong with a model, in words for the user."""


class Fields:
    """One FlatBuffers table. A missing table has only default values."""

    def __init__(self, data: bytes, position: int | None) -> None:
        self._data = data
        self._table = Table(data, position) if position is not None else None
        if position is not None and position - struct.unpack_from("<i", data, position)[0] < 0:
            raise ValueError("a table's layout lies before the file")

    def _offset(self, field: int) -> int:
        return int(self._table.Offset(4 + 2 * field)) if self._table else 0

    def has(self, field: int) -> bool:
        return self._offset(field) != 0

    def number(self, field: int, kind: str, default: int = 0) -> Any:
        flags = getattr(number_types, kind + "Flags")
        return self._table.GetSlot(4 + 2 * field, default, flags) if self._table else default

    def _vector(self, field: int) -> tuple[int, int]:
        if not self._table or not (offset := self._offset(field)):
            return 0, 0
        return self._table.Vector(offset), self._table.VectorLen(offset)

    def array(self, field: int, dtype: str) -> NDArray[Any]:
        start, length = self._vector(field)
        return np.frombuffer(self._data, dtype, length, start)

    def integers(self, field: int, most: int) -> list[int]:
        values = self.array(field, "<i4")
        if len(values) > most:
            raise Unusable(f"it has a list of {len(values)} axes or operands; the limit is {most}")
        return [int(value) for value in values]

    def text(self, field: int) -> str:
        """Safe to print. It is for messages only, and never reaches the generated C."""
        words = self.array(field, "u1")[:60].tobytes().decode(errors="replace")
        return "".join(character if character.isprintable() else "?" for character in words)

    def table(self, field: int) -> "Fields":
        if not self._table or not (offset := self._offset(field)):
            return Fields(self._data, None)
        return Fields(self._data, self._table.Indirect(self._table.Pos + offset))

    def tables(self, field: int) -> list["Fields"]:
        start = self._vector(field)[0]
        jumps = self.array(field, "<u4")
        if len(jumps) > MOST_TABLES:
            raise Unusable(f"it has more than {MOST_TABLES} tensors or operators")
        return [Fields(self._data, start + 4 * i + int(jump)) for i, jump in enumerate(jumps)]


@dataclass(eq=False)
class Tensor:
    name: str
    shape: tuple[int, ...]
    type: str
    data: NDArray[np.uint8] | None
    scales: NDArray[np.float32]
    zero_points: NDArray[np.int64]
    quantised_axis: int
    sparse: bool

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass
class Operator:
    name: str
    inputs: list[Tensor | None]
    outputs: list[Tensor | None]
    options_type: int
    options: Fields


@dataclass
class Model:
    inputs: list[Tensor | None]
    outputs: list[Tensor | None]
    operators: list[Operator]


def _buffer(fields: Fields, file: bytes) -> NDArray[np.uint8] | None:
    offset = fields.number(1, "Uint64")
    if offset > 1:  # stored after the FlatBuffer
        return np.frombuffer(file, np.uint8, fields.number(2, "Uint64"), offset)
    data = fields.array(0, "u1")
    return data if len(data) else None


def _tensor(fields: Fields, buffers: list[NDArray[np.uint8] | None]) -> Tensor:
    kind, quantisation = fields.number(1, "Uint8"), fields.table(4)
    return Tensor(fields.text(3), tuple(fields.integers(0, MOST_AXES)),
                  TYPE_NAMES[kind] if kind < len(TYPE_NAMES) else f"type {kind}",
                  buffers[fields.number(2, "Uint32")], quantisation.array(2, "<f4"),
                  quantisation.array(3, "<i8"), quantisation.number(6, "Int32"), fields.has(6))


def _operator_name(fields: Fields) -> str:
    code: int = max(fields.number(0, "Int8"), fields.number(3, "Int32"))
    name = OPERATOR_NAMES[code] if 0 <= code < len(OPERATOR_NAMES) else f"operator {code}"
    return f"CUSTOM ({fields.text(1)})" if name == "CUSTOM" else name


def parse(file: bytes) -> Model:
    """Damage shows as one of DAMAGE, here or when an operator's options are read."""
    if file[4:8] != b"TFL3":
        raise Unusable("it is not a TensorFlow Lite file")
    root = Fields(file, struct.unpack_from("<I", file)[0])
    names = [_operator_name(fields) for fields in root.tables(1)]
    buffers = [_buffer(fields, file) for fields in root.tables(4)] or [None]
    graph = root.tables(2)[0]
    tensors = [_tensor(fields, buffers) for fields in graph.tables(0)]

    def listed(fields: Fields, field: int) -> list[Tensor | None]:
        return [tensors[i] if i >= 0 else None for i in fields.integers(field, 256)]

    operators = [Operator(names[fields.number(0, "Uint32")], listed(fields, 1), listed(fields, 2),
                          fields.number(3, "Uint8"), fields.table(4))
                 for fields in graph.tables(3)]
    return Model(listed(graph, 1), listed(graph, 2), operators)


DAMAGE = (struct.error, ValueError, IndexError, TypeError, OverflowError)


def read_file(path: Path) -> bytes:
    with files.open_input(path) as stream:
        file = stream.read(MOST_BYTES + 1)
    if len(file) > MOST_BYTES:
        raise Failure("bad-input", f"{path}: a model may have at most {MOST_BYTES >> 20} MiB")
    return file
