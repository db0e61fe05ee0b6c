# SPDX-License-Identifier: MIT
"""Host time of one product on the model and on RTL: the project's example, or that of --rtl."""

import dataclasses

from .. import paths
from ..options import Options
from ..report import Json
from .common import fastest_of_each
from .cycles import LARGE

ROUNDS = 3


def measure(options: Options) -> Json:
    on_rtl = dataclasses.replace(options, rtl=options.rtl or [paths.ROOT / "tools/rtl/example"])
    runs = fastest_of_each(LARGE, {"model": (Options(isa="rv32im"), True), "rtl": (on_rtl, True)},
                           ROUNDS)
    gain = runs["rtl"].seconds / runs["model"].seconds
    print(f"512x512x512 takes {runs['model'].seconds:.2f} s on the model and "
          f"{runs['rtl'].seconds:.2f} s on the RTL: the model is {gain:.1f} times as fast.")
    return {"seconds": {name: run.seconds for name, run in runs.items()}, "model_gain": gain}
