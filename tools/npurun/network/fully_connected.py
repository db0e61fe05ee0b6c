# SPDX-License-Identifier: MIT
"""Lowering FULLY_CONNECTED."""

import numpy as np

from .layer import Layer
from .quantise import output_range, require, values, zero_point_of
from .tflite import Operator
from .weighted import padded, plain_channels, weighted_operands

SPARE_WORDS = 32  # after a packed A; see npu_gemm.h


def fully_connected(operator: Operator, on_npu: bool) -> Layer:
    source, weights, output = weighted_operands(operator, 2, 0)
    require(operator.options.weights_format == "DEFAULT", "shuffled weights are not supported")
    matrix = values(weights)
    outputs, inputs = matrix.shape
    batches = source.size // inputs
    require(source.size % inputs == 0 and output.size == batches * outputs,
            f"its weights, {weights.shape}, do not match input {source.shape} and output "
            f"{output.shape}")
    stored = matrix
    if on_npu:
        by_step = padded(matrix, 1).reshape(outputs, -1, 4).transpose(1, 0, 2)
        stored = np.append(by_step, np.zeros(4 * SPARE_WORDS, np.int8))
    layer = Layer("nn_fully_connected", "nn_fully_connected_t", {
        "batches": batches, "inputs": inputs, "outputs": outputs,
        "input_zero_point": zero_point_of(source), "weights": stored,
        "channels": plain_channels(operator, matrix, on_npu),
        "range": output_range(output, operator.options.fused_activation_function),
    }, [source], output, batches * matrix.size)
    if on_npu:
        return layer.for_npu("NN_FULLY_CONNECTED_SCRATCH", batches, inputs, outputs)
    return layer.for_cpu()
