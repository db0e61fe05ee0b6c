# SPDX-License-Identifier: MIT
"""Lowering the operators that have weights, which are packed here, ahead of time."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .layer import Layer, chunk_for, operand, sliding_window
from .quantise import (activation, checked, fixed_point, output_range, require, scale_of, values,
                       zero_point_of)
from .tflite import Operator, Tensor

SPARE_WORDS = 32  # after a packed A; see npu_gemm.h


def _padded(array: NDArray[Any], *axes: int) -> NDArray[Any]:
    return np.pad(array, [(0, -size % 4 if axis in axes else 0)
                          for axis, size in enumerate(array.shape)])


def _operands(operator: Operator, axes: int, output_axis: int) -> tuple[Tensor, Tensor, Tensor]:
    source, weights = activation(operand(operator, 0)), checked(operand(operator, 1))
    require(len(weights.shape) == axes, f"its weights, {weights.shape}, must have {axes} axes")
    require(not weights.zero_points.any(), "its weights have a zero point, which is not supported")
    require(len(weights.scales) == 1 or (len(weights.scales), weights.quantised_axis)
            == (weights.shape[output_axis], output_axis),
            "its weights must have one scale, or one scale per output channel")
    return source, weights, activation(operator.outputs[0])


def _channels(operator: Operator, by_output: NDArray[Any], on_npu: bool) -> list[Any]:
    """The nn_channel_t of each output. `by_output` has a row of weights for each."""
    source, weights, output = (checked(tensor) for tensor
                               in (*operator.inputs[:2], operator.outputs[0]))
    bias = np.zeros(len(by_output), np.int64)
    if given := operand(operator, 2):
        require(checked(given, "int32").size == len(bias), "it needs one bias per output channel")
        bias += values(given).ravel()
    if on_npu:
        bias -= zero_point_of(source) * by_output.sum(axis=1, dtype=np.int64)
    products = scale_of(source) * weights.scales.astype(np.float64)
    if operator.name == "FULLY_CONNECTED" and len(products) == 1:
        # In this one case, the reference kernels multiply the scales in single precision.
        with np.errstate(over="ignore"):
            products = products.astype(np.float32).astype(np.float64)
    scales = [fixed_point(product / scale_of(output)) for product in products]
    return list(zip(bias.astype(np.int32).tolist(), scales * (len(bias) // len(scales))))


def fully_connected(operator: Operator, on_npu: bool) -> Layer:
    source, weights, output = _operands(operator, 2, 0)
    require(operator.options.weights_format == "DEFAULT", "shuffled weights are not supported")
    matrix = values(weights)
    outputs, inputs = matrix.shape
    batches = source.size // inputs
    require(source.size % inputs == 0 and output.size == batches * outputs,
            f"its weights, {weights.shape}, do not match input {source.shape} and output "
            f"{output.shape}")
    stored = matrix
    if on_npu:
        by_step = _padded(matrix, 1).reshape(outputs, -1, 4).transpose(1, 0, 2)
        stored = np.append(by_step, np.zeros(4 * SPARE_WORDS, np.int8))
    layer = Layer("nn_fully_connected", "nn_fully_connected_t", {
        "batches": batches, "inputs": inputs, "outputs": outputs,
        "input_zero_point": zero_point_of(source), "weights": stored,
        "channels": _channels(operator, matrix, on_npu),
        "range": output_range(output, operator.options.fused_activation_function),
    }, [source], output, batches * matrix.size)
    if on_npu:
        return layer.for_npu("NN_FULLY_CONNECTED_SCRATCH", batches, inputs, outputs)
    return layer.for_cpu()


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
    source, weights, output = _operands(operator, 4, 3 if depthwise else 0)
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

    packed = _padded(grouped.reshape(len(grouped), -1, group_outputs), 1, 2)
    layer = Layer("nn_depthwise_conv" if depthwise and not on_npu else "nn_conv", "nn_conv_t", {
        "window": window, "output_channels": outputs, "group_inputs": group_inputs,
        "group_outputs": group_outputs, "input_zero_point": zero_point_of(source),
        "weights": packed if on_npu else filters,
        "channels": _channels(operator, by_output, on_npu),
        "range": output_range(output, options.fused_activation_function),
    }, [source], output, output.size * by_output.shape[1])
    if on_npu:
        return layer.for_npu("NN_WINDOW_SCRATCH", window["chunk"], taps, channels, group_inputs,
                             group_outputs)
    return layer.for_cpu()
