# SPDX-License-Identifier: MIT
"""Lowering PAD, PADV2 and MIRROR_PAD."""

import numpy as np

from .copies import copy, places
from .layer import Layer, expect_shape, operand
from .operands import byte_ends, integers, like
from .quantise import require, values, zero_point_of
from .tflite import Operator, Tensor


def margins(operator: Operator, index: int, axes: int) -> list[tuple[int, int]]:
    """How many elements come before and after each axis."""
    given = integers(operator, index, 2 * axes)
    require(min(given) >= 0, "its padding or cropping is negative")
    return list(zip(given[::2], given[1::2]))


def _paddings(operator: Operator, source: Tensor, output: Tensor) -> list[tuple[int, int]]:
    paddings = margins(operator, 1, len(source.shape))
    expect_shape(output, tuple(size + sum(pair) for size, pair in zip(source.shape, paddings)))
    return paddings


def pad(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    inside = tuple(slice(before, before + size) for size, (before, _)
                   in zip(source.shape, _paddings(operator, source, output)))
    fill = zero_point_of(output)
    if given := operand(operator, 2):
        require(given.size == 1, "it must pad with one value")
        fill = values(like(source, given)).item()
    return copy(source, output, put=places(output)[inside], fill=fill)


def mirror_pad(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    paddings, mode = _paddings(operator, source, output), operator.options.mode
    require(mode in ("REFLECT", "SYMMETRIC"), "its mode is neither REFLECT nor SYMMETRIC")
    require(all(max(pair) <= size - (mode == "REFLECT")
                for size, pair in zip(source.shape, paddings)),
            "its padding is larger than its input")
    return copy(source, output,
                np.pad(places(source), paddings, "reflect" if mode == "REFLECT" else "symmetric"))
