# SPDX-License-Identifier: MIT
"""Lowering SLICE, STRIDED_SLICE and GATHER."""

import math

import numpy as np

from .copies import copy, places
from .layer import Layer, expect_shape, operand
from .operands import axis_of, byte_ends, integers
from .quantise import require
from .tflite import Operator

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def plain_slice(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    begins, sizes = (integers(operator, index, len(source.shape)) for index in (1, 2))
    ends = [whole if size == -1 else begin + size
            for begin, size, whole in zip(begins, sizes, source.shape)]
    require(all(0 <= begin < end <= whole for begin, end, whole in zip(begins, ends, source.shape)),
            f"its slice is not inside its input, of shape {source.shape}")
    taken = places(source)[tuple(map(slice, begins, ends))]
    expect_shape(output, taken.shape)
    return copy(source, output, taken)


def strided_index(operator: Operator, shape: tuple[int, ...]) -> tuple[int | slice | None, ...]:
    """STRIDED_SLICE's operands and masks, as a NumPy index."""
    options, begins = operator.options, integers(operator, 1)
    ends, strides = (integers(operator, index, len(begins)) for index in (2, 3))
    require(len(begins) <= 32 and all(strides), "its strides are not valid")
    ellipses = [i for i in range(len(begins)) if options.ellipsis_mask >> i & 1]
    new_axes = [i for i in range(len(begins)) if options.new_axis_mask >> i & 1
                and i not in ellipses]
    unnamed = len(shape) - (len(begins) - len(ellipses) - len(new_axes))
    require(len(ellipses) <= 1 and unnamed >= 0, f"its slice does not suit the shape {shape}")
    if options.offset:  # each end counts from its beginning
        ends = [begin + end for begin, end in zip(begins, ends)]
        # Otherwise the reference kernel gives its output one shape and copies another.
        require(len(begins) == len(shape) and not any(getattr(options, mask) for mask in MASKS)
                and all(0 <= begin < size and 0 <= end <= size - (stride < 0)
                        for begin, end, stride, size in zip(begins, ends, strides, shape)),
                "with `offset`, its slice must be inside its input and have no masks")

    index: list[int | slice | None] = []
    for i, (begin, end, stride) in enumerate(zip(begins, ends, strides)):
        if i in ellipses:
            index += [slice(None)] * unnamed
        elif i in new_axes:
            index.append(None)
        else:
            size = shape[len(index) - index.count(None)]
            first = None if options.begin_mask >> i & 1 else begin
            start = slice(first, None, stride).indices(size)[0]
            if options.shrink_axis_mask >> i & 1:
                require(stride > 0 and start < size, "it takes one index that is out of range, "
                        "or that has a negative stride")
                index.append(start)
            else:
                index.append(slice(first, None if options.end_mask >> i & 1 else end, stride))
    return tuple(index)


def strided_slice(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    taken = np.asarray(places(source)[strided_index(operator, source.shape)])
    expect_shape(output, taken.shape)
    return copy(source, output, taken)


def gather(operator: Operator, on_npu: bool) -> Layer:
    source, output = byte_ends(operator)
    indices, given = integers(operator, 1), operand(operator, 1)
    axis = axis_of(operator.options.axis, len(source.shape))
    require(operator.options.batch_dims == 0, "batch_dims is not supported")
    require(0 <= min(indices) and max(indices) < source.shape[axis], "an index is out of range")
    before, after = source.shape[:axis], source.shape[axis + 1:]
    expect_shape(output, (*before, *(given.shape if given else ()), *after))
    rows = places(source).reshape(math.prod(before), source.shape[axis], -1)
    return copy(source, output, rows[:, indices])
