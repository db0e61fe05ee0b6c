# SPDX-License-Identifier: MIT
"""suite: the guest's own suites, or with --driver the cases for a user's kernel."""

from argparse import Namespace

from ..jobs.suites import run_suites
from ..report import Report
from .arguments import Parser, add_kernel_test, add_setup, setup_of


def add_arguments(parser: Parser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="the suites to run, or with --driver the cases (default: all)")
    add = add_kernel_test(parser)
    parser.needs(
        "--driver",
        add("--multiple", type=int, choices=[4, 8], help="every size is a multiple (default 4)"),
        add("--all-shapes", action="store_true", help="add other sizes, and unaligned operands"),
        add("--strict", action="store_true",
            help="fail a kernel that computes on the CPU, or calls one of the project's"))
    add_setup(parser)


def run(arguments: Namespace, report: Report) -> None:
    if not arguments.driver:
        # With other flags or other hardware, the two halves of the table would not be comparable.
        chose_own = arguments.cpu or arguments.cpi or arguments.cflags or arguments.rtl
        run_suites(arguments.names, setup_of(arguments), report, compare=not chose_own)
        return
    from ..grading.cases import named_case, usual_cases
    from ..grading.grade import Request, grade

    cases = (list(map(named_case, arguments.names))
             or usual_cases(arguments.multiple or 4, arguments.all_shapes))
    grade(Request(arguments.function or "npu_matmul_v1", cases, arguments.seed, arguments.strict,
                  []), setup_of(arguments), report)
