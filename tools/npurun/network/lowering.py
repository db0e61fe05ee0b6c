# SPDX-License-Identifier: MIT
"""Lowering a model's operators, one by one, to calls of guest/nn."""

from .fields import Unusable
from .layer import Layer
from .operators import SUPPORTED
from .quantise import activation, require, values
from .tflite import Model


def _check_kind_of_model(model: Model) -> None:
    problems = []
    ends = [tensor for tensor in model.inputs + model.outputs if tensor]
    if other := sorted({tensor.type for tensor in ends} - {"int8"}):
        problems.append(f"it is a model with {' and '.join(other)} inputs or outputs; convert it "
                        "with full-integer quantisation and int8 inputs and outputs")
    if unknown := sorted({operator.name for operator in model.operators} - set(SUPPORTED)):
        problems.append(f"it uses unsupported operators: {', '.join(unknown)}")
    if not (model.inputs and model.outputs):
        problems.append("it has no input or no output")
    require(not problems, "; ".join(problems))


def lower(model: Model, on_npu: bool, most_bytes: int) -> list[Layer]:
    _check_kind_of_model(model)
    written = set(map(activation, model.inputs))
    layers = []
    for number, operator in enumerate(model.operators):
        lower_one, options_type = SUPPORTED[operator.name]
        try:
            require(operator.outputs, "it has no output")
            operator.read_options(options_type)
            lowered = lower_one(operator, on_npu)
            own = lowered if isinstance(lowered, list) else [lowered]
            for layer in own:
                require(layer.output.is_variable
                        or layer.output not in written and layer.output.data is None,
                        f"tensor '{layer.output.name}' is written twice")
            written.update(layer.output for layer in own)
            for layer in own:
                most_bytes -= layer.constant_bytes() + sum(
                    values(tensor).nbytes for tensor in set(layer.inputs) - written
                    if not tensor.is_variable)
                layer.operator = operator.name
        except Unusable as problem:
            raise Unusable(f"operator {number}, {operator.name}: {problem}") from None
        require(most_bytes >= 0, "its weights do not fit in the guest's memory")
        layers += own
    require(layers and written.issuperset(model.outputs), "no operator computes its output")
    return layers
