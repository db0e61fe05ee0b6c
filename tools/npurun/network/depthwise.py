# SPDX-License-Identifier: MIT
"""Lowering DEPTHWISE_CONV_2D."""

from .convolution import convolution
from .layer import Layer
from .tflite import Operator


def depthwise(operator: Operator, on_npu: bool) -> Layer:
    return convolution(operator, on_npu)
