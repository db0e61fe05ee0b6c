# SPDX-License-Identifier: MIT
"""One self-contained HTML file, from tools/viewer and the recordings."""

import base64
import json
import re
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import paths
from ..report import Json
from . import origins
from .recording import Named, Recording

VIEWER = paths.ROOT / "tools" / "viewer"
SCRIPTS = ["run.js", "panels.js", "array.js", "matrices.js", "timeline.js", "main.js"]
MOST_REGIONS = 20_000


class Columns:
    """Arrays of 32-bit words, laid end to end for the page to take apart."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._words = 0

    def add(self, values: ArrayLike, rising: bool = False) -> Json:
        """Cycles are stored as differences, which compress far better."""
        words = np.asarray(values).astype("<u4")
        self._parts.append((np.diff(words, prepend=np.uint32(0)) if rising else words).tobytes())
        self._words += len(words)
        return {"at": self._words - len(words), "length": len(words), "rising": rising}

    def encoded(self) -> str:
        return base64.b64encode(zlib.compress(b"".join(self._parts), 3)).decode()


def _regions(recording: Recording) -> list[Json]:
    regions: list[Json] = []
    unfinished: list[Json] = []
    for cycle, text in recording.notes:
        if text.startswith("begin "):
            unfinished.append({"name": text[6:], "from": cycle, "to": recording.length,
                               "depth": len(unfinished)})
            regions.append(unfinished[-1])
        elif text == "end" and unfinished:
            unfinished.pop()["to"] = cycle
    return [r for r in regions if r["to"] > 0 and r["from"] < recording.length][:MOST_REGIONS]


def _product(product: Named, columns: Columns) -> Json:
    described: Json = {"cycle": product.cycle, "m": product.m, "n": product.n, "k": product.k,
                       "shown": bool(product.data), "guessed": product.guessed}
    if product.data:
        results = np.array(product.results, np.int64).reshape(-1, 3)
        described.update(
            {name: columns.add(np.frombuffer(product.data[name], np.int8)) for name in "ab"},
            resultCycle=columns.add(results[:, 0], rising=True),
            resultIndex=columns.add(results[:, 1]), resultValue=columns.add(results[:, 2]))
    return described


def _run(recording: Recording, columns: Columns) -> Json:
    products = origins.named_products(recording)
    changes = np.concatenate([recording.changes, origins.trace_origins(recording, products)])
    changes = changes[np.lexsort((changes["cycle"], changes["signal"]))]
    signal_count = sum(map(len, recording.signals.values()))
    tmuls = recording.tmuls
    tmul_columns: dict[str, Any] = {
        "Cycle": [t.cycle for t in tmuls], "End": [t.last_busy for t in tmuls],
        "Rows": [t.rows for t in tmuls], "ABase": [t.a_base for t in tmuls],
        "CBase": [t.c_base for t in tmuls], "Acc": [t.acc for t in tmuls]}
    return {
        "name": recording.name, "start": recording.start, "length": recording.length,
        "depths": recording.depths, "resets": recording.resets, "regions": _regions(recording),
        "signals": {name: numbers.start for name, numbers in recording.signals.items()},
        "findings": recording.findings, "findingCount": recording.finding_count,
        "products": [_product(product, columns) for product in products],
        "firstChange": columns.add(np.searchsorted(changes["signal"], range(signal_count + 1))),
        "changeCycle": columns.add(changes["cycle"], rising=True),
        "changeValue": columns.add(changes["value"]),
        **{"access" + name.title(): columns.add(recording.accesses[name], name in ("cycle", "ack"))
           for name in recording.accesses.dtype.names or ()},
        "ldtileCycle": columns.add([one.cycle for one in recording.ldtiles], rising=True),
        "ldtileEnd": columns.add([one.last_busy for one in recording.ldtiles], rising=True),
        "ldtileBBase": columns.add([one.b_base for one in recording.ldtiles]),
        **{"tmul" + name: columns.add(values) for name, values in tmul_columns.items()},
    }


def html(recordings: list[Recording]) -> bytes:
    columns = Columns()
    # With no "<" in it, no name can end the script element. The page shows names as text.
    runs = json.dumps([_run(one, columns) for one in recordings]).replace("<", "\\u003c")
    parts = {"style": (VIEWER / "style.css").read_text("utf-8"), "runs": runs,
             "columns": columns.encoded(),
             "script": "".join((VIEWER / name).read_text("utf-8") for name in SCRIPTS)}
    template = (VIEWER / "page.html").read_text("utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], template).encode()
