# SPDX-License-Identifier: MIT
"""The operators that run in the guest."""

from collections.abc import Callable

from .add import add
from .convolution import convolution
from .depthwise import depthwise
from .extremes import of_two, reduce
from .fully_connected import fully_connected
from .layer import Layer
from .log_softmax import log_softmax
from .mean import mean
from .mul import mul
from .pool import pool
from .reshape import reshape
from .softmax import softmax
from .tflite import Operator

# The second argument is false with --kernel sw.
Lowering = Callable[[Operator, bool], Layer | list[Layer]]

# For each operator: the function that lowers it, and the name of its table in schema.OPTIONS.
SUPPORTED: dict[str, tuple[Lowering, str]] = {
    "ADD": (add, "AddOptions"),
    "AVERAGE_POOL_2D": (pool, "Pool2DOptions"),
    "CONV_2D": (convolution, "Conv2DOptions"),
    "DEPTHWISE_CONV_2D": (depthwise, "DepthwiseConv2DOptions"),
    "EXPAND_DIMS": (reshape, "ExpandDimsOptions"),
    "FULLY_CONNECTED": (fully_connected, "FullyConnectedOptions"),
    "LOG_SOFTMAX": (log_softmax, "LogSoftmaxOptions"),
    "MAXIMUM": (of_two, "MaximumMinimumOptions"),
    "MAX_POOL_2D": (pool, "Pool2DOptions"),
    "MEAN": (mean, "ReducerOptions"),
    "MINIMUM": (of_two, "MaximumMinimumOptions"),
    "MUL": (mul, "MulOptions"),
    "REDUCE_MAX": (reduce, "ReducerOptions"),
    "REDUCE_MIN": (reduce, "ReducerOptions"),
    "RESHAPE": (reshape, "ReshapeOptions"),
    "SOFTMAX": (softmax, "SoftmaxOptions"),
    "SQUEEZE": (reshape, "SqueezeOptions"),
    "SUB": (add, "SubOptions"),
}
