# SPDX-License-Identifier: MIT
"""Turning the device's events into words and a report."""

import sys
import time
from pathlib import Path

from ..rtl import verilator
from . import traps
from .findings import new_finding, print_finding
from ..build.guest import RAM_BASE, START_ADDRESSES
from ..options import Options
from ..report import (FAILED, LAST_GUEST_STATUS, LIMIT, MISUSE, RTL_MISMATCH, TRAP, Failure, Json,
                     Report, say, table)
from .symbols import symbols_of


def array_use(totals: Json) -> float:
    """The share of the cycles in which a row entered the array."""
    return float(totals["tmul_rows"] / totals["cycles"]) if totals["cycles"] else 0.0


def between(first: Json, second: Json) -> dict[str, int]:
    """What the counters gained from one mark to another."""
    return {name: count - first["totals"][name] for name, count in second["totals"].items()}


class Outcome:
    def __init__(self, elf: Path | None, options: Options, quiet: bool) -> None:
        self.symbols = symbols_of(elf)
        self._options = options
        self._quiet = quiet
        self._trap: Json | None = None
        self._difference: Json | None = None
        self._by_place: dict[object, Json] = {}
        # The device's findings in the order of their ids. Several may share one of ours.
        self._by_id: list[Json] = []
        self.summary: Json = {}
        self.marks: list[Json] = []
        self.status = 0
        self.reason = "ok"
        self.message: str | None = None

    def add(self, event: Json) -> None:
        if event["event"] == "finding":
            self._add_finding(event)
        elif event["event"] == "mark":
            self.marks.append({**event, "host_time": time.monotonic()})
        elif event["event"] == "trap":
            self._trap = event
        elif event["event"] == "difference":
            self._difference = event
        elif event["event"] == "summary":
            self.summary = event

    def _add_finding(self, event: Json) -> None:
        stack = self.symbols.stack(event["cpu"])
        place = (event["kind"], event["cpu"]["pc"], stack.frames)
        if stack.source:
            # An unrolled loop has many addresses for one line, and recursion many stacks.
            place = (event["kind"], None, stack.up_to_blamed)
        if place not in self._by_place:
            words = (event[key] for key in ("kind", "level", "cycle", "what", "board", "remedy"))
            finding = {**new_finding(*words), **stack.as_json()}
            if stack.source:
                finding["message"] += f" ({', '.join(stack.lines())})"
            self._by_place[place] = finding
            if not self._quiet:
                print_finding(finding, stack.source, stack.lines())
        self._by_id.append(self._by_place[place])

    def findings(self) -> list[Json]:
        totals: dict[int, Json] = {}
        for finding, count in zip(self._by_id, self.summary.get("finding_counts", [])):
            totals.setdefault(id(finding), {**finding, "count": 0})["count"] += count
        return list(totals.values())

    def _whereabouts(self) -> str:
        if not self.summary:
            return "and the emulator would not say where"
        stack = self.symbols.stack(self.summary["cpu"])
        totals = self.summary["totals"]
        doing = " and ".join(self.summary["running"])
        state = f"running {doing}" if doing else "idle"
        verb = "was"
        if self.summary["cpu"]["halted"]:
            verb = "was asleep (wfi), which uses up a limit but counts no cycles,"
        elif self._options.boot == "opensbi" and RAM_BASE <= stack.pc < START_ADDRESSES["opensbi"]:
            verb = "was in OpenSBI, whose boot takes about 12 million instructions,"
        return "\n  ".join([
            f"in cycle {totals['cycles']:,}",
            f"The guest {verb} at pc {stack.pc:#010x}",
            *(f"  {line}" for line in stack.lines()),
            f"The NPU was {state}, with DONE {'set' if self.summary['done'] else 'clear'}, after "
            f"{totals['ldtile']:,} LDTILE, {totals['tmul']:,} TMUL and {totals['reads']:,} reads.",
        ])

    def finish(self, timed_out_after: float | None) -> None:
        ending = self.summary.get("reason")
        if self.summary.get("trace_failed"):
            raise Failure("bad-output", f"cannot write all of {self._options.trace}")
        errors = [finding for finding in self._by_id if finding["level"] == "error"]
        if self._difference:
            self.status, self.reason = RTL_MISMATCH, "rtl-mismatch"
            stack = self.symbols.stack(self._difference["cpu"])
            self.message = verilator.describe(self._difference, stack.lines() or [f"at pc {stack.pc:#x}"])
        elif errors and self._options.misuse == "fail":
            self.status, self.reason = MISUSE, "misuse"
            place = f" at {errors[0]['source']}" if errors[0]["source"] else ""
            self.message = (f"stopped by {errors[0]['kind']}{place}; "
                            "--misuse warn carries on with the hardware's values")
        elif self._trap:
            self.status, self.reason = TRAP, "trap"
            self.message = traps.describe(self._trap, self.symbols, self._options)
        elif ending == "exit":
            status = self.summary["status"]
            self.status = status if 0 <= status <= LAST_GUEST_STATUS else LAST_GUEST_STATUS
            self.reason = "exit" if self.status else "ok"
        elif ending == "max-cycles":
            self.status, self.reason = LIMIT, "max-cycles"
            self.message = f"reached --max-cycles {self._whereabouts()}"
        elif timed_out_after is not None:
            self.status, self.reason = LIMIT, "timeout"
            self.message = f"timed out after {timed_out_after:g} s, {self._whereabouts()}"
        elif self._options.gdb:
            self.status, self.reason = FAILED, "interrupted"
            self.message = "gdb ended the run before the guest did"
        else:
            raise Failure("emulator", "QEMU was stopped from outside")

    def _print_regions(self, regions: list[Json]) -> None:
        keys = ["runs", "cycles", "reads", "writes", "ldtile", "tmul"]
        rows = [["region", *keys, "array use"]]
        for region in regions:
            counts = [f"{region[key]:,}" for key in keys]
            rows.append([region["name"], *counts, f"{region['array_use']:.1%}"])
        print(table(rows), file=sys.stderr)

    def fill(self, report: Report) -> None:
        """Says how the run ended, and puts that in the report."""
        report.counters = self.summary.get("totals", {})
        report.findings = self.findings()
        regions = [{**region, "array_use": array_use(region)}
                   for region in self.summary.get("regions", []) if region["runs"]]
        report.extra["regions"] = regions
        if regions:
            self._print_regions(regions)
        for finding in report.findings:
            if finding["count"] > 1:
                place = finding["source"] or f"pc {finding['pc']:#010x}"
                say(f"{finding['kind']} at {place} happened {finding['count']:,} times")
        for name, event in [("trap", self._trap), ("difference", self._difference)]:
            if event:
                details = {key: event[key] for key in sorted(set(event) - {"event", "cpu"})}
                report.extra[name] = {**details, **self.symbols.stack(event["cpu"]).as_json()}
        if self.status:
            report.fail(self.status, self.reason, self.message)
