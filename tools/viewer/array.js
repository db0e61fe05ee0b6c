// SPDX-License-Identifier: MIT
// The 4x4 array. Weights come in at the top, A from the left, and sums leave at the bottom.

const ARRAY = { left: 180, top: 34, across: 106, down: 62, width: 102, height: 56, font: 17 };
const WHOLE_ARRAY = [0, 0, 602, 384];
const ONLY_CELLS = [ARRAY.left - 2, ARRAY.top - 2, 4 * ARRAY.across, 4 * ARRAY.down - 2];

function addShape(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return shape;
}

// A number on a coloured background. Returns a function that sets it, or with null hides it.
function addChip(parent, kind, x, y) {
  const width = kind === "sum" ? 80 : 43;
  const chip = addShape(parent, "g", { class: kind });
  addShape(chip, "rect", { x: x - width / 2, y: y - 11, width, height: 22, rx: kind === "a" ? 9 : 2 });
  const text = addShape(chip, "text", { x, y });
  return value => {
    chip.classList.toggle("empty", value === null);
    setText(text, value ?? "");
  };
}

class ArrayDrawing {
  constructor(svg) {
    const { left, top, across, down, width, height } = ARRAY;
    const lanes = [0, 1, 2, 3];
    const x = j => left + j * across + width / 2;
    const y = k => top + k * down + height / 2;
    const edges = addShape(svg, "g", { class: "edges" });
    this.svg = svg;
    for (const i of lanes) {
      addShape(edges, "path", { class: "wire", d: `M${x(i)} 20V382m-6 -8l6 8l6 -8` });
      addShape(edges, "path", { class: "wire", d: `M${left - 46 * (i + 1)} ${y(i) - 13}H${x(3)}` });
    }
    addShape(edges, "text", { class: "label", x: 2, y: 14, "data-text": "weights ↓" });
    addShape(edges, "text", { class: "label", x: 2, y: y(0) - 13, "data-text": "from L0A →" });
    addShape(edges, "text", { class: "label", x: 2, y: 368, "data-text": "sums to L0C ↓" });

    this.incoming = lanes.map(j => addChip(edges, "w", x(j), 14));
    this.cells = lanes.map(k => lanes.map(j => this.addCell(x(j), y(k), 4 * k + j)));
    // Row k of the array gets its element k cycles late, and column j's sum waits for the last's.
    this.waiting = lanes.map(k => lanes.slice(0, k + 1).map(
      place => addChip(edges, "a", left - 25 - 44.3 * place, y(k) - 13)));
    this.leaving = lanes.map(j => lanes.slice(j).map(
      place => addChip(edges, "sum", x(j), y(3) + 43 + 23 * place)));
  }

  addCell(x, y, number) {
    const { width, height } = ARRAY;
    const group = addShape(this.svg, "g", { class: "cell", "data-cell": number });
    addShape(group, "rect", { class: "frame", x: x - width / 2, y: y - height / 2, width, height, rx: 7 });
    addShape(group, "text", { class: "times", x, y: y - 13 }, "×");
    return {
      group, a: addChip(group, "a", x - 27, y - 13), w: addChip(group, "w", x + 27, y - 13),
      sum: addChip(group, "sum", x, y + 13),
    };
  }

  // The edges are left out where they would make the digits too small.
  fit(rem) {
    const { width, height } = this.svg.getBoundingClientRect();
    const scale = Math.min(width / WHOLE_ARRAY[2], height / WHOLE_ARRAY[3]);
    const onlyCells = scale * ARRAY.font < rem * getComputedStyle(this.svg).getPropertyValue("--smallest-text");
    this.svg.classList.toggle("only-cells", onlyCells);
    this.svg.setAttribute("viewBox", (onlyCells ? ONLY_CELLS : WHOLE_ARRAY).join(" "));
  }

  show(run, cycle) {
    const shifting = run.value("shifting", cycle) === 1;
    const incoming = elementsOf(run.value("shifting_in", cycle));
    this.svg.classList.toggle("shifting", shifting);
    this.incoming.forEach((set, j) => set(shifting ? incoming[j] : null));
    this.cells.forEach((row, k) => {
      const weights = elementsOf(run.value("weights", cycle, k));
      row.forEach((drawn, j) => {
        const cell = run.cell(k, j, cycle);
        drawn.group.classList.toggle("working", cell !== null);
        drawn.w(run.value("weights_known", cycle, k) ? weights[j] : "·");
        drawn.a(cell?.a ?? null);
        drawn.sum(cell?.sum ?? null);
      });
    });
    // What waits at the edges is what the edge cells are about to hold, or have just held.
    const busy = run.value("tmul_busy", cycle);
    this.waiting.forEach((chips, k) => chips.forEach(
      (set, place) => set(busy ? run.cell(k, 0, cycle + 1 + place)?.a ?? null : null)));
    this.leaving.forEach((chips, j) => chips.forEach(
      (set, place) => set(busy ? run.cell(3, j, cycle - 1 - place)?.sum ?? null : null)));
  }
}
