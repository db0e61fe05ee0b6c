# SPDX-License-Identifier: MIT
"""Lowering a model's operators to calls of guest/nn."""

import math
from collections.abc import Callable

from .add import add
from .convolution import convolution
from .depthwise import depthwise
from .fields import Unusable
from .fully_connected import fully_connected
from .layer import Layer, chunk_for, expect_shape, operand, sliding_window
from .quantise import (activation, checked, fixed_point, output_range, require, scale_of, values,
                       zero_point_of)
from .requantisers import Requantisers
from .tflite import Model, Operator, Tensor

SOFTMAX_FRACTION_BITS = 26


def _ends(operator: Operator) -> tuple[Tensor, Tensor]:
    return activation(operand(operator, 0)), activation(operator.outputs[0])


def pool(operator: Operator, on_npu: bool) -> Layer:
    source, output = _ends(operator)
    options = operator.options
    size = (options.filter_height, options.filter_width)
    channels = source.shape[-1] if source.shape else 0
    window = sliding_window(operator, source, output, channels, size)
    window["chunk"] = chunk_for(output, math.prod(size), 4, 4)
    layer = Layer("nn_max_pool", "nn_pool_t", {
        "window": window, "range": output_range(output, options.fused_activation_function),
    }, [source], output)
    if operator.name == "MAX_POOL_2D":
        return layer
    layer.function = "nn_average_pool"
    if on_npu:
        return layer.for_npu("NN_AVERAGE_POOL_SCRATCH", window["chunk"], math.prod(size), channels)
    return layer.for_cpu()


def mean(operator: Operator, on_npu: bool) -> Layer:
    source, output = _ends(operator)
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


def softmax(operator: Operator, on_npu: bool) -> Layer:
    source, output = _ends(operator)
    expect_shape(output, source.shape)
    require(zero_point_of(output) == -128 and abs(256 * scale_of(output) - 1) <= 0.001,
            "its output must have a scale of 1/256 and a zero point of -128")
    real = operator.options.beta * scale_of(source) * 2**SOFTMAX_FRACTION_BITS
    require(real > 1 and source.shape, "its beta times its input's scale is too small")
    # At this scale only the largest inputs affect the output, so a larger scale can be clamped.
    scale = fixed_point(real) if real < 2**30 - 1 else (2**31 - 1, 30)
    length = source.shape[-1]
    return Layer("nn_softmax", "nn_softmax_t", {
        "rows": source.size // length, "length": length, "scale": scale}, [source], output)


def reshape(operator: Operator, on_npu: bool) -> Layer:
    source, output = _ends(operator)
    require(source.size == output.size, f"it cannot reshape {source.shape} to {output.shape}")
    return Layer("nn_reshape", "", {}, [source], output)


# For each operator: the function that lowers it, and the name of its table in schema.OPTIONS.
SUPPORTED: dict[str, tuple[Callable[[Operator, bool], Layer], str]] = {
    "ADD": (add, "AddOptions"),
    "AVERAGE_POOL_2D": (pool, "Pool2DOptions"),
    "CONV_2D": (convolution, "Conv2DOptions"),
    "DEPTHWISE_CONV_2D": (depthwise, "DepthwiseConv2DOptions"),
    "FULLY_CONNECTED": (fully_connected, "FullyConnectedOptions"),
    "MAX_POOL_2D": (pool, "Pool2DOptions"),
    "MEAN": (mean, "ReducerOptions"),
    "RESHAPE": (reshape, "ReshapeOptions"),
    "SOFTMAX": (softmax, "SoftmaxOptions"),
}


def _check_kind_of_model(model: Model) -> None:
    problems = []
    ends = [tensor for tensor in model.inputs + model.outputs if tensor]
    if other := sorted({tensor.type for tensor in ends} - {"int8"}):
        problems.append(f"it is a model with {' and '.join(other)} inputs or outputs; convert it "
                        "with full-integer quantisation and int8 inputs and outputs")
    if unknown := sorted({operator.name for operator in model.operators} - set(SUPPORTED)):
        problems.append(f"it uses unsupported operators: {', '.join(unknown)}")
    if (len(model.inputs), len(model.outputs)) != (1, 1):
        problems.append(f"it has {len(model.inputs)} inputs and {len(model.outputs)} outputs, and "
                        "only one of each is supported")
    require(not problems, "; ".join(problems))


def lower(model: Model, on_npu: bool, most_bytes: int) -> list[Layer]:
    _check_kind_of_model(model)
    written = {activation(model.inputs[0])}
    layers = []
    for number, operator in enumerate(model.operators):
        lower_one, options_type = SUPPORTED[operator.name]
        try:
            require(len(operator.outputs) == 1, "it must have one output")
            operator.read_options(options_type)
            layer = lower_one(operator, on_npu)
            for tensor in set(layer.inputs) - written:
                most_bytes -= values(tensor).size
            require(layer.output not in written and layer.output.data is None,
                    f"tensor '{layer.output.name}' is written twice")
        except Unusable as problem:
            raise Unusable(f"operator {number}, {operator.name}: {problem}") from None
        most_bytes -= layer.constant_bytes()
        require(most_bytes >= 0, "its weights do not fit in the guest's memory")
        layer.operator = operator.name
        written.add(layer.output)
        layers.append(layer)
    require(layers and activation(model.outputs[0]) in written, "no operator computes its output")
    return layers
