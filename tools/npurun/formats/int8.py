# SPDX-License-Identifier: MIT
"""What the readers of a matrix allow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_SIZE = 8192


def first_non_int8(values: NDArray[Any]) -> tuple[tuple[int, ...], str] | None:
    """The index of the first value that is not an int8, and what is wrong with it."""
    wrong = (values > 127) | (values.astype(np.float32) < -128 if values.dtype.kind in "if"
                              else False)
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if not wrong.any():
        return None
    index = tuple(int(i) for i in np.unravel_index(wrong.argmax(), values.shape))
    outside = not -128 <= values[index].item() <= 127
    return index, "is outside int8's range, -128 to 127" if outside else "is not a whole number"
