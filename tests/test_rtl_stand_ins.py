# SPDX-License-Identifier: MIT
"""The XPM stand-ins against the documented behaviour, on random inputs."""

import random
import subprocess

from helpers import ROOT

from npurun.rtl import build, project

FOLDER = ROOT / "tests/rtl_projects"
SQUARES = [i * i for i in range(8)]


def merged(old, new, enables):
    mask = sum(0xff << 8 * i for i in range(4) if enables >> i & 1)
    return old & ~mask | new & mask


class Output:
    def __init__(self, latency, after_reset=0):
        self.stages, self.after_reset = [after_reset] * latency, after_reset

    def clock(self, word, reads, rst, regce):
        """Returns the output before the edge."""
        old = self.stages
        self.stages = [word if reads else old[0], *old[:-1]]
        if len(old) > 1 and not regce:
            self.stages[-1] = old[-1]
        if rst:
            self.stages[-1] = self.after_reset
        return old[-1]


def expected(cycles):
    by_byte, by_word, shared = [0] * 8, [0] * 8, [0] * 8
    outputs = [Output(1), Output(2, 0xbeef5), Output(3), *(Output(n) for n in (1, 1, 1, 2, 1))]
    for din, rst, ena, enb, regce, wea, web, a, b in cycles:
        reads = [(merged(by_byte[a], din, wea), ena), (by_word[a], ena),
                 (by_byte[b] >> 8 * (web & 3) & 0xff, enb), (shared[a], ena and not wea),
                 (shared[b], enb), (SQUARES[a], ena), (SQUARES[b], enb), (by_byte[b], enb)]
        seen = [output.clock(*read, rst, regce) for output, read in zip(outputs, reads)]
        yield [*seen[:5], 0 if rst else seen[5], SQUARES[a], seen[6], by_byte[a], seen[7]]
        if ena:
            by_byte[a], shared[a] = merged(by_byte[a], din, wea), merged(shared[a], din, wea)
            by_word[a] = din if wea & 1 else by_word[a]
        if enb:
            shared[b] = merged(shared[b], ~din, web)


def test_every_memory_reads_writes_and_resets_as_documented(tmp_path):
    (tmp_path / "squares.mem").write_text("@0\r\n" + "".join(f"{n:x}\r\n" for n in SQUARES))
    harness = build.Harness([FOLDER / "memories.cpp"], [], ROOT / "tools/rtl/bridge_settings.h",
                            "memories")
    design = project.read([FOLDER / "memories.sv", tmp_path / "squares.mem"], "memories")
    built = build.build(design, "memories", harness)
    assert built.likely_causes == []

    pick = random.Random(1).randrange
    cycles = []
    for _ in range(2000):
        wea, web, a, b = pick(16) * pick(2), pick(16) * pick(2), pick(8), pick(8)
        # Two writes to one byte have no defined result.
        cycles.append([pick(2**32), int(pick(12) == 0), *(int(pick(4) > 0) for _ in range(3)),
                       wea, web & ~wea if a == b else web, a, b])
    done = subprocess.run([built.path], input=" ".join(str(n) for row in cycles for n in row),
                          capture_output=True, text=True, check=True)
    values = list(map(int, done.stderr.split()))
    assert [values[i:i + 10] for i in range(0, len(values), 10)] == list(expected(cycles))
