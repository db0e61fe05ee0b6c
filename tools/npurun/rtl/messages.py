# SPDX-License-Identifier: MIT
"""Verilator's errors and warnings, with the user's own file names."""

import re
from pathlib import Path

from ..report import Failure
from .listing import FOREIGN_KINDS, Project, base_name, read_text
from .tools import SHOWN_LINES

MESSAGE = re.compile(r"^%.*(?:\n(?!%).*)*", re.MULTILINE)
PLACE = re.compile(r"[^\s:]+(?=:\d+)")
MISSING_MODULE = re.compile(
    r"(\S+:\d+):\d+: Can(?:not|'t) (?:find file containing|resolve) module[^']*'([^']+)'")
WARNING = re.compile(r"%Warning-(\w+): (\S+):(\d+):\d+: (.*)")
WIDTHS = re.compile(r"Operator ASSIGN\w* expects (\d+) bits .*'s (\w+)(?: '(.*)')? generates (\d+)"
                    r"(?: or (\d+))? bits|port connection '(.*)' expects (\d+) bits.*'s (\w+).* "
                    r"generates (\d+)(?: or (\d+))? bits")
SHOWN_CAUSES = 8

# The likeliest first.
CAUSES = {
    "BLKSEQ": "a blocking assignment (=) in a clocked block; a register needs <=",
    "LATCH": "a latch: {name} is not assigned on every path of a combinational block",
    "IMPLICIT": "{name} is not declared, so it is a wire of one bit",
    "UNDRIVEN": "{name} is used, but nothing drives it",
    "SELRANGE": "an index is out of range",
    "WIDTH": "truncation: a value of {has} bits is cut to {keeps}",
}
WARNING_FLAGS = ["-Wno-fatal", "-Wno-style", "-Wwarn-BLKSEQ", "-Wwarn-UNDRIVEN"]


def _how_to_supply(module: str, project: Project) -> str:
    supply = (f"Write a Verilog module {module} with the same ports and behaviour, and add its "
              "file with another --rtl.")
    for path in project.foreign:
        kind = FOREIGN_KINDS[path.suffix.lower()]
        if path.stem.lower() == module.lower() or kind == "VHDL" and re.search(
                rf"(?i)\bentity\s+{re.escape(module)}\s+is\b", read_text(path)):
            return f"It is {kind} ({path}), which Verilator cannot read. {supply}"
    for name in project.absent:
        if Path(base_name(name)).stem == module.lower():
            return f"The project lists {name}, but that file is not there."
    absent = f" The project lists files that are not there: {', '.join(project.absent[:5])}."
    return (f"If it is your own, add its file with another --rtl. If it is Xilinx IP or a "
            f"primitive, it has no stand-in here. {supply}{absent if project.absent else ''}")


def missing_top(top: str, project: Project) -> str:
    is_known = any(Path(base_name(str(path))).stem == top.lower()
                   for path in [*project.foreign, *project.absent])
    return f"the RTL has no module {top}. " + (
        _how_to_supply(top, project) if is_known else "Name your top module with --rtl-top.")


def build_failure(log: str, paths: dict[str, Path], project: Project) -> Failure:
    def with_paths(text: str) -> str:
        return PLACE.sub(lambda name: str(paths.get(name[0], name[0])), text)

    missing = {module: place for place, module in reversed(MISSING_MODULE.findall(log))}
    lines = [f"{with_paths(place)}: module {module} is missing. {_how_to_supply(module, project)}"
             for module, place in reversed(missing.items())]
    if not lines:
        errors = [message for message in MESSAGE.findall(log) if message.startswith("%Error")]
        # The copies that Verilator read, and the folders it searched, mean nothing to the user.
        lines = [with_paths(line) for line in ("\n".join(errors) or log).splitlines()
                 if not re.search(r"all\.sv|Looked in|Command Failed|^ {8,}[^\s:|]+$", line)]
    return Failure("compile-error",
                   "\n".join(["Verilator cannot build the RTL:", *lines[:SHOWN_LINES]]))


def _truncation(message: str) -> dict[str, int] | None:
    """Not of a constant or of integer arithmetic, which right designs cut all the time."""
    match = WIDTHS.search(message)
    if not match:
        return None
    if match[1]:
        keeps, kind, has, least = int(match[1]), match[2], int(match[4]), match[5]
    else:
        keeps, kind, has, least = int(match[7]), match[8], int(match[9]), match[10]
        if message.startswith("Output"):
            keeps, has = has, keeps
    has = int(least or has)
    if has <= keeps or kind == "CONST" and not least or (match[3] or "").isupper():
        return None
    return {"has": has, "keeps": keeps}


def likely_causes(log: str, paths: dict[str, Path]) -> list[str]:
    found: dict[tuple[str, str, str], str] = {}
    for kind, file, line, message in WARNING.findall(log):
        kind = "WIDTH" if kind.startswith("WIDTH") else kind
        widths = _truncation(message) if kind == "WIDTH" else {}
        if kind in CAUSES and file in paths and not file.startswith("stand-ins/") and (
                widths is not None):
            name = re.search(r"'([^']+)'", message)
            words = CAUSES[kind].format(name=name[1].rpartition(".")[2] if name else "a signal",
                                        **widths)
            found.setdefault((kind, file, line), f"{paths[file]}:{line}: {words}")
    # Many warnings of one kind must not hide the only one of another.
    by_kind = [[text for key, text in found.items() if key[0] == kind] for kind in CAUSES]
    ranked = sorted((rank, order, text) for order, texts in enumerate(by_kind)
                    for rank, text in enumerate(texts))
    return [text for _, _, text in sorted(ranked[:SHOWN_CAUSES], key=lambda each: each[1])]
