# SPDX-License-Identifier: MIT
"""Findings, as the JSON report has them and as the user reads them."""

import sys
import textwrap

from ..report import Json

WIDTH = 100


def new_finding(kind: str, level: str, cycle: int, what: str, board: str, remedy: str) -> Json:
    return {"kind": kind, "level": level, "count": 1, "cycle": cycle, "pc": None, "source": None,
            "message": f"{what} {board} {remedy}", "what": what, "board": board, "remedy": remedy}


def print_finding(finding: Json, place: str | None, details: list[str]) -> None:
    where = f"{place}: " if place else ""
    pc = f", pc {finding['pc']:#010x}" if finding["pc"] is not None else ""
    times = f", first of {finding['count']:,}" if finding["count"] > 1 else ""
    lines = [f"{where}{finding['level']}: {finding['kind']} (cycle {finding['cycle']}{pc}{times})"]
    for label, key in (("", "what"), ("On the board: ", "board"), ("To mend it: ", "remedy")):
        lines += textwrap.wrap(label + finding[key], WIDTH, initial_indent="  ",
                               subsequent_indent="    ", break_on_hyphens=False)
    print("\n".join(lines + [f"  {line}" for line in details]), file=sys.stderr, flush=True)
