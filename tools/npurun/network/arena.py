# SPDX-License-Identifier: MIT
"""Placing a model's tensors in one array. Two share space if they are never needed at once."""

from dataclasses import dataclass

from .layer import Layer
from .tflite import Tensor


@dataclass(eq=False)
class Block:
    size: int
    first: int  # the first and last layers that use it
    last: int
    offset: int = 0


def plan(layers: list[Layer], source: Tensor, result: Tensor) -> tuple[dict[Tensor, int], int]:
    """Each computed tensor's offset, and the size of the arena. Constants are stored elsewhere."""

    def new_block(tensor: Tensor, layer: int) -> Block:
        return Block(tensor.size + -tensor.size % 4, layer, layer)

    blocks = {source: new_block(source, 0)}
    for number, layer in enumerate(layers):
        for tensor in filter(blocks.__contains__, layer.inputs):
            blocks[tensor].last = number
        shared = None if layer.structure else blocks.get(layer.inputs[0])
        blocks[layer.output] = shared or new_block(layer.output, number)
    blocks[result].last = len(layers)

    # The largest first, each in the lowest gap that holds it.
    placed: list[Block] = []
    for block in sorted(dict.fromkeys(blocks.values()), key=lambda block: -block.size):
        live = (one for one in placed if one.first <= block.last and block.first <= one.last)
        for other in sorted(live, key=lambda other: other.offset):
            if other.offset < block.offset + block.size:
                block.offset = max(block.offset, other.offset + other.size)
        placed.append(block)
    return ({tensor: block.offset for tensor, block in blocks.items()},
            max(block.offset + block.size for block in placed))
