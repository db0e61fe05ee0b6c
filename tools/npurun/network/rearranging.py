# SPDX-License-Identifier: MIT
"""Lowering the operators that reorder or repeat a tensor's elements."""

import numpy as np

from .copies import Places, copy, places
from .layer import Layer, expect_shape
from .operands import axis_of, byte_ends, integers
from .quantise import require
from .tflite import Operator


def transpose(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    rank = len(source.shape)
    axes = [axis_of(axis, rank) for axis in integers(operator, 1, rank)]
    require(len(set(axes)) == rank, f"its order of axes, {axes}, repeats one")
    taken = places(source).transpose(axes)
    expect_shape(output, taken.shape)
    return copy(source, output, taken)


def reverse(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    axes = tuple(axis_of(axis, len(source.shape)) for axis in integers(operator, 1))
    require(len(set(axes)) == len(axes), "it names an axis twice")
    expect_shape(output, source.shape)
    return copy(source, output, np.flip(places(source), axes))


def tile(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    repeats = integers(operator, 1, len(source.shape))
    expect_shape(output, tuple(size * times for size, times in zip(source.shape, repeats)))
    return copy(source, output, np.tile(places(source), repeats))


def broadcast_to(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    expect_shape(output, tuple(integers(operator, 1, len(output.shape))))
    require(len(source.shape) <= len(output.shape) and all(
        size in (1, wanted) for size, wanted in zip(source.shape[::-1], output.shape[::-1])),
        f"it cannot broadcast {source.shape} to {output.shape}")
    return copy(source, output, np.broadcast_to(places(source), output.shape))


def _nearest(operator: Operator, size: int, new_size: int) -> Places:
    """The input index for each output index. The reference kernel works in single precision."""
    corners, centres = operator.options.align_corners, operator.options.half_pixel_centers
    less = int(corners and new_size > 1)
    scale = np.float32(size - less) / np.float32(new_size - less)
    positions = (np.arange(new_size, dtype=np.float32) + np.float32(centres / 2)) * scale
    nearest = np.floor(positions.astype(np.float64) + corners / 2)
    result: Places = np.minimum(nearest, size - 1).astype(np.int32)
    return result


def resize_nearest(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    require(len(source.shape) == 4, f"its input has shape {source.shape}, and needs four axes")
    batches, height, width, channels = source.shape
    new_height, new_width = integers(operator, 1, 2)
    expect_shape(output, (batches, new_height, new_width, channels))
    rows, columns = _nearest(operator, height, new_height), _nearest(operator, width, new_width)
    return copy(source, output, places(source)[:, rows[:, None], columns])
