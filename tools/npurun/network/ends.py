# SPDX-License-Identifier: MIT
"""A model's float32 and uint8 inputs and outputs. The layers see only int8, so these values are
converted outside the model's run: by NumPy for infer, and by model_set_input() and
model_get_output() for a C program."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import schema
from .fields import Fields
from .quantise import quantised, zero_point_of
from .tflite import Model, Operator, Tensor

UINT8_OFFSET = 128
# These only select or rearrange values, so a conversion gives the same before or after them.
MOVES = {"EXPAND_DIMS", "RESHAPE", "SLICE", "SQUEEZE", "STRIDED_SLICE", "TRANSPOSE"}


@dataclass
class End:
    tensor: Tensor  # as the layers see it
    type: str = "int8"  # as the model's user sees it

    def to_int8(self, values: NDArray[Any]) -> NDArray[np.int8]:
        """Floats are real values. Integers are of the model's own type, and must fit it."""
        if self.type == "float32" or values.dtype.kind == "f":
            return quantised(values, self.tensor)
        offset = UINT8_OFFSET if self.type == "uint8" else 0
        return (values.astype(np.int16) - offset).astype(np.int8)

    def from_int8(self, values: NDArray[np.int8]) -> NDArray[Any]:
        if self.type == "float32":
            steps = values.astype(np.float32) - np.float32(zero_point_of(self.tensor))
            with np.errstate(over="ignore"):
                real: NDArray[np.float32] = steps * self.tensor.scales[0]
            return real
        offset = UINT8_OFFSET if self.type == "uint8" else 0
        return (values.astype(np.int16) + offset).astype(self.type)


def _quantisation(tensor: Tensor) -> tuple[object, ...]:
    return tensor.type, tensor.scales.tobytes(), tensor.zero_points.tobytes()


def _followed(model: Model, first: Tensor) -> tuple[list[Tensor], list[Operator]]:
    """The tensors that hold the values of `first`, and the operators that compute with them."""
    tensors, users = [first], []
    for operator in model.operators:
        if operator.name == "SHAPE" or not any(tensor in operator.inputs for tensor in tensors):
            continue
        output = operator.outputs[0] if operator.outputs else None
        if (operator.name in MOVES and operator.inputs[0] in tensors and output
                and _quantisation(output) == _quantisation(first)):
            tensors.append(output)
        else:
            users.append(operator)
    return tensors, users


def _pair(operator: Operator, *names: str) -> tuple[Tensor, Tensor] | None:
    """The input and output of a conversion with one of these names."""
    if operator.name in names and len(operator.inputs) == len(operator.outputs) == 1:
        source, output = operator.inputs[0], operator.outputs[0]
        if source and output and source.shape == output.shape and source.data is None:
            return source, output
    return None


def _as_int8(tensors: list[Tensor], scales: NDArray[np.float32],
             zero_points: NDArray[np.int64]) -> None:
    for tensor in tensors:
        tensor.type, tensor.scales, tensor.zero_points = "int8", scales, zero_points


def _uint8_as_int8(model: Model) -> None:
    """With 128 less in each value and in the zero point, a conversion gives the same result."""
    made = [pair[1] for operator in model.operators if (pair := _pair(operator, "QUANTIZE"))]
    for first in filter(None, [*model.inputs, *made]):
        if first.type == "uint8":
            tensors, users = _followed(model, first)
            if all(_pair(user, "QUANTIZE", "DEQUANTIZE") for user in users):
                _as_int8(tensors, first.scales, first.zero_points - UINT8_OFFSET)


def _float_inputs_as_int8(model: Model) -> None:
    for first in filter(None, model.inputs):
        if first.type != "float32":
            continue
        tensors, users = _followed(model, first)
        made = [pair[1] for user in users if (pair := _pair(user, "QUANTIZE"))]
        if (len(made) == len(users) and len(set(map(_quantisation, made))) == 1
                and made[0].type == "int8" and set(tensors).isdisjoint(model.outputs)):
            _as_int8(tensors, made[0].scales, made[0].zero_points)


def _float_outputs_as_int8(model: Model) -> None:
    for source, first in filter(None, (_pair(one, "DEQUANTIZE") for one in model.operators)):
        if (source.type, first.type) == ("int8", "float32"):
            tensors, users = _followed(model, first)
            if not users:
                _as_int8(tensors, source.scales, source.zero_points)


def _drop_idle_conversions(model: Model) -> None:
    same: dict[Tensor | None, Tensor | None] = {}
    kept = []
    for operator in model.operators:
        operator.inputs = [same.get(tensor, tensor) for tensor in operator.inputs]
        pair = _pair(operator, "QUANTIZE", "DEQUANTIZE")
        if (pair and pair[0].type == "int8" and not pair[0].is_variable
                and _quantisation(pair[0]) == _quantisation(pair[1])):
            same[pair[1]] = pair[0]
        else:
            kept.append(operator)
    if same and not kept:  # a model needs one layer
        output, source = same.popitem()
        no_options = Fields(b"", None, schema.TABLES["Operator"])
        kept.append(Operator("RESHAPE", [source], [output], no_options))
    model.operators = kept
    model.outputs = [same.get(tensor, tensor) for tensor in model.outputs]


def make_int8(model: Model) -> None:
    """An end that cannot become int8 is left as it is, and the model is refused later."""
    _uint8_as_int8(model)
    _float_inputs_as_int8(model)
    _float_outputs_as_int8(model)
    _drop_idle_conversions(model)
