# SPDX-License-Identifier: MIT
"""Lowering DEPTHWISE_CONV_2D, and choosing its blocks. See guest/nn/nn_depthwise.c."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

from .layer import Layer, sliding_window
from .quantise import output_range, require, values, zero_point_of
from .tflite import Operator
from .weighted import padded, plain_channels, requantisers, weighted_operands

# These only steer the choice of blocks. The kernel is right with any, on an L0A of any depth.
PATCH_ROWS = 64
# Approximate cycles.
TAP, LEAST_TAP = 20, 38  # a TMUL takes one more for each row
WORD, GATHERED_WORD, LINE_OF_WORDS, RECTANGLE = 3, 12, 4, 35
PLACING, STORING, STORING_LINE = 400, 200, 20


@dataclass(frozen=True)
class Block:
    """An nn_block_t, and the room that it takes along one axis of a patch."""
    outputs: int
    taps: int
    phases: int
    slots: int


def _block(axis: dict[str, int], outputs: int, taps: int) -> Block:
    stride = axis["stride"] if axis["output"] > 1 else axis["dilation"]
    common = math.gcd(stride, axis["dilation"])
    shift = axis["dilation"] // common
    phases = taps if shift > outputs else min(stride // common, taps)
    return Block(outputs, taps, phases, phases * outputs + (taps - phases) * shift)


def _even_sizes(length: int) -> list[int]:
    """The least size that cuts `length` into each possible number of pieces."""
    return sorted({math.ceil(length / math.ceil(length / size))
                   for size in range(1, min(length, PATCH_ROWS) + 1)})


def _blocks(axis: dict[str, int]) -> list[Block]:
    every = (_block(axis, outputs, taps) for outputs in _even_sizes(axis["output"])
             for taps in _even_sizes(axis["window"]))
    return [block for block in every if block.slots <= PATCH_ROWS]


def _cycles(window: dict[str, Any], multiplier: int, y: Block, x: Block) -> float:
    """For one image, without the requantisation itself, which is the same for all blocks."""
    down, across = (math.ceil(window[name]["output"] / block.outputs)
                    for name, block in (("y", y), ("x", x)))
    parts = (math.ceil(window["y"]["window"] / y.taps) * math.ceil(window["x"]["window"] / x.taps))
    taps: int = window["y"]["window"] * window["x"]["window"]
    channels: int = window["channels"]
    groups = math.ceil(channels * multiplier / 4)

    word = GATHERED_WORD if channels % 4 else WORD
    writing = y.slots * (x.slots * word + x.phases * LINE_OF_WORDS) + RECTANGLE * y.phases * x.phases
    if parts == 1:
        feeding = PLACING + math.ceil(channels / 4) * writing
    else:
        feeding = groups * parts * (PLACING + writing)
    summing = taps * max(TAP + (y.outputs - 1) * x.slots + x.outputs, LEAST_TAP)
    return float(down * across * (feeding + groups * (summing + STORING + STORING_LINE * y.outputs)))


def choose_blocks(window: dict[str, Any], multiplier: int) -> tuple[Block, Block]:
    fitting = ((y, x) for y, x in itertools.product(_blocks(window["y"]), _blocks(window["x"]))
               if y.slots * x.slots <= PATCH_ROWS)
    return min(fitting, key=lambda blocks: _cycles(window, multiplier, *blocks))


def depthwise(operator: Operator, on_npu: bool) -> Layer:
    source, weights, output = weighted_operands(operator, 4, 3)
    filters, options = values(weights), operator.options
    outputs = filters.shape[3]
    window = sliding_window(operator, source, output, outputs, filters.shape[1:3],
                            (options.dilation_h_factor, options.dilation_w_factor))
    multiplier, left_over = divmod(outputs, window["channels"])
    require(not left_over and len(filters) == 1,
            f"its weights, {weights.shape}, do not match {window['channels']} input channels")
    by_tap = filters.reshape(-1, outputs)
    common = {"window": window, "input_zero_point": zero_point_of(source)}
    macs = output.size * len(by_tap)

    if not on_npu:
        return Layer("nn_depthwise_conv_sw", "nn_conv_t", {
            **common, "output_channels": outputs, "weights": filters,
            "channels": plain_channels(operator, by_tap.T, False),
            "range": output_range(output, options.fused_activation_function),
        }, [source], output, macs)
    y, x = choose_blocks(window, multiplier)
    return Layer("nn_depthwise", "nn_depthwise_t", {
        **common, "multiplier": multiplier,
        "block_y": {"outputs": y.outputs, "taps": y.taps},
        "block_x": {"outputs": x.outputs, "taps": x.taps},
        "weights": padded(by_tap, 1).reshape(len(by_tap), -1, 4).transpose(1, 0, 2),
        "channels": requantisers(operator, by_tap.T, output.size // outputs),
    }, [source], output, macs, on_npu=True)
