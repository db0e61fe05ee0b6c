# SPDX-License-Identifier: MIT
"""Building a user's kernel into the project's harness, and running it."""

from dataclasses import replace
from pathlib import Path

from ..build import guest
from ..build.symbols import symbols_of
from ..emulator import console
from ..jobs import guests
from ..jobs.layout import Product
from ..jobs.products import multiply
from ..report import Failure, say
from ..settings import Limits, Setup
from .verdict import Verdict, judge

SHOWN_OUTPUT = 64 << 10


class Submission:
    def __init__(self, setup: Setup, function: str, folder: Path, own_kernel: bool = True) -> None:
        """Without `own_kernel`, the files may replace only functions that the kernel calls."""
        self.function = function
        self._setup = setup
        self._shown = 0
        self._elf = guest.user_program(list(setup.build.driver), setup.machine.target(),
                                       list(setup.build.cflags), folder,
                                       guests.matmul_input(setup), kernel=function)

        # The driver's course functions are weak symbols, and the user's are not.
        symbols = symbols_of(self._elf)
        if own_kernel and symbols.kind_of(function) != "T":
            raise Failure("compile-error", f"{', '.join(map(str, setup.build.driver))} does not "
                          f"define {function}; name the kernel with --function, and in C++ "
                          'declare it extern "C"')
        kinds = {"npu_matmul_v1": "W", "npu_matmul_v2": "W", "npu_matmul_sw": "W",
                 "npu_gemm_resident": "T"}
        self.borrowed = [name.removesuffix("_resident") for name, kind in kinds.items()
                         if own_kernel and symbols.kind_of(name) == kind]

    def _show(self, data: bytes) -> None:
        """What a kernel prints is not part of the verdict, so it goes to standard error."""
        console.to_stderr(data[:max(SHOWN_OUTPUT - self._shown, 0)])
        if self._shown <= SHOWN_OUTPUT < self._shown + len(data):
            say("the rest of what the kernel prints is dropped")
        self._shown += len(data)

    def run(self, products: list[Product], seed: int, limits: Limits, quiet: bool = False
            ) -> Verdict:
        outcome, calls = multiply(products, replace(self._setup, limits=limits), seed=seed,
                                  user_program=self._elf, output=self._show, quiet=quiet)
        return judge(outcome, calls, len(products))
