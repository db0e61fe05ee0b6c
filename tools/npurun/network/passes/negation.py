# SPDX-License-Identifier: MIT
"""The interpreter has no int8 NEG, so the converter puts a float one between two conversions, as in
every LayerNormalization. The three become one operator, which is a table of 256."""

from ..layer import operand
from ..tflite import Model
from .graph import changed, given, result, writers


def fold_negation(model: Model) -> None:
    writer = writers(model)
    for index, last in enumerate(model.operators):
        middle = writer.get(operand(last, 0))
        first = writer.get(operand(middle, 0)) if middle else None
        if (first and middle and not (first.problem or middle.problem or last.problem)
                and (first.name, middle.name, last.name) == ("DEQUANTIZE", "NEG", "QUANTIZE")
                and operand(first, 0) and given(first, 0).type == result(last).type == "int8"):
            model.operators[index] = changed(middle, "NEG", given(first, 0), result(last))
