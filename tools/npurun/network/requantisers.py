# SPDX-License-Identifier: MIT
"""Choosing how each output channel turns a sum into int8. See guest/nn/nn_requantiser.h."""

from dataclasses import dataclass

from .quantise import Scale


@dataclass
class Requantisers:
    """A layer's array of nn_requantiser_t."""
    channels: list[tuple[int, Scale]]  # the bias and the scale
    reaches: list[tuple[int, int]]  # the least and the greatest sum, without the bias
    limits: dict[str, int]  # an nn_range_t
    uses: int  # outputs of each channel in one inference

    @property
    def nbytes(self) -> int:
        return 24 * len(self.channels)
