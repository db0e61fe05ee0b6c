# SPDX-License-Identifier: MIT
"""Reading a .tflite file into tensors and operators."""

import math
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..formats import files
from ..report import Failure
from . import schema
from .fields import Fields, Unusable

MOST_BYTES = 32 << 20
MOST_AXES = 6
MOST_OPERANDS = 256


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
    fields: Fields
    options: Fields = Fields(b"", None, "")

    def read_options(self, table: str) -> None:
        number, description = schema.OPTIONS[table]
        if self.fields.builtin_options_type not in (schema.NO_OPTIONS, number):
            raise Unusable(f"its options are not of type {table}")
        self.options = self.fields.table("builtin_options", description)


@dataclass
class Model:
    inputs: list[Tensor | None]
    outputs: list[Tensor | None]
    operators: list[Operator]


def _integers(values: NDArray[np.int32], most: int) -> list[int]:
    if len(values) > most:
        raise Unusable(f"it has a list of {len(values)} axes or operands; the limit is {most}")
    return [int(value) for value in values]


def _buffer(fields: Fields, file: bytes) -> NDArray[np.uint8] | None:
    if fields.offset > 1:  # stored after the FlatBuffer
        return np.frombuffer(file, np.uint8, fields.size, fields.offset)
    data: NDArray[np.uint8] = fields.data
    return data if len(data) else None


def _tensor(fields: Fields, buffers: list[NDArray[np.uint8] | None]) -> Tensor:
    quantisation = fields.quantization
    return Tensor(fields.name, tuple(_integers(fields.shape, MOST_AXES)), fields.type,
                  buffers[fields.buffer], quantisation.scale, quantisation.zero_point,
                  quantisation.quantized_dimension, fields.has("sparsity"))


def _operator_name(fields: Fields) -> str:
    code: int = max(fields.deprecated_builtin_code, fields.builtin_code)
    names = schema.OPERATOR_NAMES
    name = names[code] if 0 <= code < len(names) else f"operator {code}"
    return f"CUSTOM ({fields.custom_code})" if name == "CUSTOM" else name


def parse(file: bytes) -> Model:
    """A corrupt file raises one of DAMAGE, here or when an operator's options are read."""
    if file[4:8] != b"TFL3":
        raise Unusable("it is not a TensorFlow Lite file")
    root = Fields(file, struct.unpack_from("<I", file)[0], schema.TABLES["Model"])
    names = [_operator_name(fields) for fields in root.operator_codes]
    buffers = [_buffer(fields, file) for fields in root.buffers] or [None]
    graph = root.subgraphs[0]
    tensors = [_tensor(fields, buffers) for fields in graph.tensors]

    def listed(indices: NDArray[np.int32]) -> list[Tensor | None]:
        return [tensors[i] if i >= 0 else None for i in _integers(indices, MOST_OPERANDS)]

    operators = [Operator(names[fields.opcode_index], listed(fields.inputs), listed(fields.outputs),
                          fields) for fields in graph.operators]
    return Model(listed(graph.inputs), listed(graph.outputs), operators)


DAMAGE = (struct.error, ValueError, IndexError, TypeError, OverflowError)


def read_file(path: Path) -> bytes:
    with files.open_input(path) as stream:
        file = stream.read(MOST_BYTES + 1)
    if len(file) > MOST_BYTES:
        raise Failure("bad-input", f"{path}: a model may have at most {MOST_BYTES >> 20} MiB")
    return file
