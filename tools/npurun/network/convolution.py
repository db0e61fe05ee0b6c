# SPDX-License-Identifier: MIT
"""Lowering CONV_2D."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .layer import Layer, chunk_for, sliding_window
from .quantise import output_range, require, values, zero_point_of
from .tflite import Operator
from .weighted import padded, plain_channels, weighted_operands


def _depthwise_groups(filters: NDArray[Any], channels: int) -> NDArray[Any]:
    """Groups x taps x inputs x outputs, with zeros between different channels."""
    inputs = min(channels, 4)
    by_channel = filters.reshape(-1, channels, filters.shape[3] // channels)
    by_channel = np.pad(by_channel, [(0, 0), (0, -channels % inputs), (0, 0)])
    by_group = by_channel.reshape(len(by_channel), -1, inputs, by_channel.shape[2])
    spread: NDArray[Any] = np.einsum("tgcm,ic->gticm", by_group, np.eye(inputs, dtype=np.int8))
    return spread.reshape(*spread.shape[:3], -1)


def convolution(operator: Operator, on_npu: bool) -> Layer:
    depthwise = operator.name == "DEPTHWISE_CONV_2D"
    source, weights, output = weighted_operands(operator, 4, 3 if depthwise else 0)
    filters = values(weights)
    outputs, taps = filters.shape[3 if depthwise else 0], math.prod(filters.shape[1:3])
    options = operator.options
    dilation = (options.dilation_h_factor, options.dilation_w_factor)
    window = sliding_window(operator, source, output, outputs, filters.shape[1:3], dilation)

    channels = source.shape[3]
    groups, left_over = divmod(channels, 1 if depthwise else filters.shape[3])
    require(not left_over and outputs % groups == 0 and (not depthwise or len(filters) == 1),
            f"its weights, {weights.shape}, do not match {channels} input channels")
    if depthwise:
        by_output, grouped = filters.reshape(taps, -1).T, _depthwise_groups(filters, channels)
    else:
        by_output = filters.reshape(outputs, -1)
        grouped = filters.reshape(groups, outputs // groups, taps, -1).transpose(0, 2, 3, 1)
    group_inputs, group_outputs = grouped.shape[2:]
    window["chunk"] = chunk_for(output, taps, group_inputs, group_outputs)

    packed = padded(grouped.reshape(len(grouped), -1, group_outputs), 1, 2)
    layer = Layer("nn_depthwise_conv" if depthwise and not on_npu else "nn_conv", "nn_conv_t", {
        "window": window, "output_channels": outputs, "group_inputs": group_inputs,
        "group_outputs": group_outputs, "input_zero_point": zero_point_of(source),
        "weights": packed if on_npu else filters,
        "channels": plain_channels(operator, by_output, on_npu),
        "range": output_range(output, options.fused_activation_function),
    }, [source], output, output.size * by_output.shape[1])
    if on_npu:
        return layer.for_npu("NN_WINDOW_SCRATCH", window["chunk"], taps, channels, group_inputs,
                             group_outputs)
    return layer.for_cpu()
