# SPDX-License-Identifier: MIT
"""Lowering ADD."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .fields import Unusable
from .layer import Layer, expect_shape, operand
from .quantise import activation, fixed_point, output_range, require, scale_of, zero_point_of
from .requantisers import Requantisers
from .rounding import rescale
from .tables import Table
from .tflite import Operator, Tensor

ADD_AXES, ADD_SHIFT = 4, 20
PAIRS_SAVING = 13  # cycles for each output, over the tables of operands


def _broadcast(addends: list[Tensor], output: Tensor) -> tuple[list[int], list[list[int]]]:
    """The output's shape, with axes that broadcast alike merged, and each addend's strides."""
    try:
        expect_shape(output, np.broadcast_shapes(*(addend.shape for addend in addends)))
    except ValueError:
        raise Unusable("its operands' shapes do not broadcast") from None
    shapes = [(1,) * (len(output.shape) - len(addend.shape)) + addend.shape for addend in addends]
    axes = [sizes for sizes in zip(output.shape, *shapes) if sizes[0] > 1]
    joined = [[math.prod(column) for column in zip(*group)] for _, group
              in itertools.groupby(axes, lambda sizes: [size > 1 for size in sizes])]
    require(len(joined) <= ADD_AXES, "it broadcasts along too many axes")
    shape, *own_shapes = zip(*[[1, 1, 1]] * (ADD_AXES - len(joined)), *joined)
    return list(shape), [[math.prod(own[axis + 1:]) * (own[axis] > 1) for axis in range(ADD_AXES)]
                         for own in own_shapes]


def _tables(plain: dict[str, Any], size: int) -> dict[str, Any]:
    """An nn_table_add_t, from the nn_add_t."""
    every_byte = np.arange(256).astype(np.int8).astype(np.int64)
    first, second = (rescale(every_byte - addend["zero_point"] << ADD_SHIFT, *addend["scale"])
                     for addend in (plain["first"], plain["second"]))
    limits = plain["range"]

    def pairs() -> NDArray[np.int8]:
        outputs = rescale(first[:, None] + second, *plain["scale"]) + limits["zero_point"]
        result: NDArray[np.int8] = outputs.clip(limits["min"], limits["max"]).astype(np.int8)
        return result

    reach = (int(first.min() + second.min()), int(first.max() + second.max()))
    total = Requantisers([(0, plain["scale"])], [reach], limits, size)
    return {"add": plain, "operands": np.array([first, second], "<i4"), "sum": total,
            "pairs": None if total.wraps.any() else Table(256 * 256, PAIRS_SAVING * size, pairs)}


def add(operator: Operator, on_npu: bool) -> Layer:
    addends = [activation(operand(operator, index)) for index in range(2)]
    output = activation(operator.outputs[0])
    shape, strides = _broadcast(addends, output)
    common = 2 * max(map(scale_of, addends))
    parameters: dict[str, Any] = {
        "shape": tuple(shape), "scale": fixed_point(common / (2**ADD_SHIFT * scale_of(output))),
        "range": output_range(output, operator.options.fused_activation_function)}
    for name, addend, own in zip(("first", "second"), addends, strides):
        parameters[name] = {"zero_point": zero_point_of(addend), "strides": tuple(own),
                            "scale": fixed_point(scale_of(addend) / common)}
    if not on_npu:
        return Layer("nn_add", "nn_add_t", parameters, addends, output, scratch="")
    return Layer("nn_table_add", "nn_table_add_t", _tables(parameters, output.size), addends,
                 output)
