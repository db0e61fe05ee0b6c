# SPDX-License-Identifier: MIT
"""Lowering MEAN."""

import math

from .layer import Layer, operand, source_and_output
from .quantise import checked, fixed_point, output_range, require, scale_of, values, zero_point_of
from .requantisers import Requantisers
from .tflite import Operator


def mean(operator: Operator, on_npu: bool) -> Layer:
    source, output = source_and_output(operator)
    rank = len(source.shape)
    given = values(checked(operand(operator, 1), "int32")).ravel().tolist()
    axes = sorted({axis + rank if axis < 0 else axis for axis in given})
    require(0 <= axes[0] and axes[-1] < rank and len(axes) == axes[-1] - axes[0] + 1,
            f"a mean over axes {axes[:6]} is not supported, only one over neighbouring axes")
    batches, count, channels = (math.prod(part) for part in (
        source.shape[:axes[0]], source.shape[axes[0]:axes[-1] + 1], source.shape[axes[-1] + 1:]))
    require(output.size == batches * channels, f"its output has the wrong shape, {output.shape}")

    # The reference kernel folds the division into the multiplier, keeping as many bits as fit.
    multiplier, shift = fixed_point(scale_of(source) / scale_of(output))
    bits = min(count.bit_length() - 1, 31 + shift)
    channel = (-zero_point_of(source) * count, ((multiplier << bits) // count, shift - bits))
    sizes, limits = {"batches": batches, "count": count, "channels": channels}, output_range(output)
    if not on_npu:
        return Layer("nn_mean_sw", "nn_mean_t", {**sizes, "channel": channel, "range": limits},
                     [source], output)
    total = Requantisers([channel], [(-128 * count, 127 * count)], limits, output.size)
    return Layer("nn_column_mean", "nn_column_mean_t", {**sizes, "sum": total}, [source],
                 output).for_npu("NN_SUM_SCRATCH", count, channels)
