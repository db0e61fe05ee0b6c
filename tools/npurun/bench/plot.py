# SPDX-License-Identifier: MIT
"""The square products of the cycles section, as an SVG of MACs a cycle against size."""

import math

from ..report import Json

WIDTH, HEIGHT = 680, 340
LEFT, RIGHT, TOP, BOTTOM = 56, 590, 40, 296
MOST = 8
LINES = {"auto": ("npu_gemm", "#0072b2"), "v2": ("v2", "#d55e00"), "v1": ("v1", "#009e73"),
         "sw": ("sw", "#666666")}


def _text(x: float, y: float, words: object, anchor: str, colour: str = "#333333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def svg(products: list[Json]) -> str:
    squares = [p for p in products if p["m"] == p["n"] == p["k"]]
    xs = [LEFT + (RIGHT - LEFT) * i / (len(squares) - 1) for i in range(len(squares))]

    def y_of(rate: float) -> float:
        """Six doublings, up to MOST."""
        return TOP + (BOTTOM - TOP) * math.log2(MOST / rate) / 6.5

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#ffffff"/>',
             _text(8, 20, "Multiply-accumulates a cycle (rv32im, cpi 1)", "start"),
             _text((LEFT + RIGHT) / 2, HEIGHT - 6, "M = N = K", "middle")]
    for rate in (MOST / 2**i for i in range(7)):
        parts += [f'<path d="M{LEFT} {y_of(rate):.0f}H{RIGHT}" stroke="#dddddd"/>',
                  _text(LEFT - 8, y_of(rate) + 4, f"{rate:g}", "end")]
    parts += [_text(x, BOTTOM + 18, p["m"], "middle") for x, p in zip(xs, squares)]
    for kernel, (label, colour) in LINES.items():
        ys = [y_of(p["m"] ** 3 / p[kernel]) for p in squares]
        points = " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys))
        parts += [f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>',
                  _text(RIGHT + 8, ys[-1] + 4, label, "start", colour)]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
            'font-family="sans-serif" font-size="13">\n' + "\n".join(parts) + "\n</svg>\n")
