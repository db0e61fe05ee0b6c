# SPDX-License-Identifier: MIT
"""Host time and memory as the run grows."""

from ..cycle_text import cpu_label
from ..report import Json, table
from ..settings import Machine
from .common import measure_product

# Each size with its number of tries: a long run evens out the host's noise by itself.
SIZES = {512: 5, 1024: 2, 2048: 1}


def measure() -> Json:
    products = []
    rows = [["size", "cycles", "seconds", "ns/MAC", "QEMU's own MiB"]]
    for size, tries in SIZES.items():
        run = min((measure_product((size, size, size), "auto") for _ in range(tries)),
                  key=lambda run: run.seconds)
        per_mac = 1e9 * run.seconds / size**3
        products.append({"size": size, "cycles": run.counters["cycles"], "seconds": run.seconds,
                         "ns_per_mac": per_mac, "private_kib": run.private_kib})
        rows.append([str(size), f"{run.counters['cycles']:,}", f"{run.seconds:.2f}",
                     f"{per_mac:.2f}", f"{run.private_kib / 1024:.1f}"])
    print(f"Scaling; {cpu_label(Machine())}\n{table(rows)}")
    return {"cpu": Machine().cpu.name, "products": products}
