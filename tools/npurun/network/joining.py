# SPDX-License-Identifier: MIT
"""Lowering CONCATENATION, PACK, SPLIT, SPLIT_V and UNPACK, to one copy for each part."""

import numpy as np

from .copies import Places, copy, places
from .layer import Layer, expect_shape, operand
from .operands import axis_of, integers, like, of_bytes
from .quantise import require, scale_of, zero_point_of
from .tflite import Operator, Tensor


def _cut(whole: Tensor, axis: int, sizes: list[int]) -> list[Places]:
    require(min(sizes, default=-1) >= 0 and sum(sizes) == whole.shape[axis],
            f"its parts do not add up to axis {axis} of shape {whole.shape}")
    return np.split(places(whole), np.cumsum(sizes[:-1], dtype=int), axis)


def _unstacked(whole: Tensor, axis: int, count: int) -> list[Places]:
    axis = axis_of(axis, len(whole.shape))
    return [part.squeeze(axis) for part in _cut(whole, axis, [1] * count)]


def _join(sources: list[Tensor], output: Tensor, parts: list[Places]) -> list[Layer]:
    for source, part in zip(sources, parts):
        require(source.shape == part.shape,
                f"tensor '{source.name}' has shape {source.shape}, and should have {part.shape}")
        require(scale_of(source) == scale_of(output)
                and zero_point_of(source) == zero_point_of(output),
                f"tensor '{source.name}' must have the output's scale and zero point")
    return [copy(source, output, put=part) for source, part in zip(sources, parts)]


def _divide(source: Tensor, operator: Operator, parts: list[Places]) -> list[Layer]:
    layers = []
    for tensor, part in zip(operator.outputs, parts):
        if part.size:
            output = like(source, tensor)
            expect_shape(output, part.shape)
            layers.append(copy(source, output, part))
    require(len({layer.output for layer in layers}) == len(layers), "it writes a tensor twice")
    return layers


def concatenation(operator: Operator, on_npu: bool) -> list[Layer]:
    output = of_bytes(operator.outputs[0])
    sources = [like(output, tensor) for tensor in operator.inputs if not tensor or tensor.size]
    fused = operator.options.fused_activation_function
    require(fused == "NONE", f"its fused activation, {fused}, is not supported")
    require(all(len(source.shape) == len(output.shape) for source in sources),
            "its operands have different numbers of axes")
    axis = axis_of(operator.options.axis, len(output.shape))
    return _join(sources, output, _cut(output, axis, [source.shape[axis] for source in sources]))


def pack(operator: Operator, on_npu: bool) -> list[Layer]:
    output = of_bytes(operator.outputs[0])
    sources = [like(output, tensor) for tensor in operator.inputs]
    return _join(sources, output, _unstacked(output, operator.options.axis, len(sources)))


def split(operator: Operator, on_npu: bool) -> list[Layer]:
    source, count = of_bytes(operand(operator, 1)), len(operator.outputs)
    axis = axis_of(integers(operator, 0, 1)[0], len(source.shape))
    return _divide(source, operator, _cut(source, axis, [source.shape[axis] // count] * count))


def split_v(operator: Operator, on_npu: bool) -> list[Layer]:
    source, sizes = of_bytes(operand(operator, 0)), integers(operator, 1, len(operator.outputs))
    axis = axis_of(integers(operator, 2, 1)[0], len(source.shape))
    if -1 in sizes:  # this part takes what the others leave
        sizes[sizes.index(-1)] = source.shape[axis] - sum(sizes) - 1
    return _divide(source, operator, _cut(source, axis, sizes))


def unpack(operator: Operator, on_npu: bool) -> list[Layer]:
    source = of_bytes(operand(operator, 0))
    return _divide(source, operator,
                   _unstacked(source, operator.options.axis, len(operator.outputs)))
