// SPDX-License-Identifier: MIT
// The full matrices. B is above C and A beside it, so that C's rows and columns line up with theirs.

// Sizes a canvas to its box, and returns a context that counts in CSS pixels.
function contextOf(canvas) {
  const ratio = window.devicePixelRatio;
  canvas.width = canvas.clientWidth * ratio;
  canvas.height = canvas.clientHeight * ratio;
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  context.textBaseline = "middle";
  return context;
}

// Joins boxes [row, column, rows, columns] that lie directly below one another.
function joined(boxes) {
  const result = [];
  for (const box of boxes.sort((p, q) => p[1] - q[1] || p[0] - q[0])) {
    const last = result.at(-1);
    if (last && last[1] === box[1] && box[0] <= last[0] + last[2]) last[2] = box[0] + box[2] - last[0];
    else result.push(box);
  }
  return result;
}

class MatrixDrawing {
  constructor(panel) {
    this.panel = panel;
    this.canvas = panel.querySelector("canvas");
    this.caption = panel.querySelector("p");
    this.canvas.addEventListener("pointermove", event => this.describeElement(event));
  }

  describeElement({ offsetX, offsetY }) {
    this.canvas.title = "";
    for (const { name, x, y, rows, columns, valueAt } of this.drawn ?? []) {
      const i = Math.floor((offsetY - y) / this.down), j = Math.floor((offsetX - x) / this.across);
      if (i >= 0 && i < rows && j >= 0 && j < columns) {
        this.canvas.title = `${name}[${i}][${j}] = ${valueAt(i * columns + j) ?? "not read yet"}`;
      }
    }
  }

  drawValues(context, { name, x, y, rows, columns, valueAt, largest }, colours) {
    const { across, down } = this;
    const colour = colours[name.toLowerCase()];
    const size = Math.min(down * 0.6, across / (0.62 * String(-largest).length + 0.2), colours.rem * 1.2);
    context.textAlign = "center";
    context.font = `${size}px ${colours.numbers}`;
    for (let i = 0; i < rows * columns; i++) {
      const value = valueAt(i);
      if (value === null) continue;
      const left = x + i % columns * across, top = y + Math.floor(i / columns) * down;
      context.globalAlpha = (name === "C" ? 0.25 : 0.05) + 0.25 * Math.abs(value) / largest;
      context.fillStyle = colour;
      context.fillRect(left, top, across, down);
      context.globalAlpha = 1;
      context.fillStyle = colours.ink;
      if (size >= 6.5) context.fillText(value, left + across / 2, top + down / 2);
    }
    context.lineWidth = 1;
    context.strokeStyle = colours.soft;
    context.strokeRect(x, y, columns * across, rows * down);
  }

  drawBoxes(context, { x, y, rows, columns }, boxes, colour, solid) {
    context.strokeStyle = context.fillStyle = colour;
    context.lineWidth = solid ? 3 : 2;
    context.setLineDash(solid ? [] : [4, 3]);
    for (const [row, column, height, width] of joined(boxes)) {
      const box = [x + column * this.across, y + row * this.down,
        Math.min(width, columns - column) * this.across, Math.min(height, rows - row) * this.down];
      context.globalAlpha = solid ? 0.3 : 0.1;
      context.fillRect(...box);
      context.globalAlpha = 1;
      context.strokeRect(...box);
    }
    context.setLineDash([]);
  }

  // The blocks in the buffers, and among them those that the array is using.
  blocksAt(run, cycle) {
    const tmul = run.tmulAt(cycle);
    const rowsOf = (buffer, first, count) => Array.from({ length: count }, (_, i) =>
      run.origin(buffer, cycle, (first + i) % run.depths[buffer])).filter(Boolean).map(([row, word]) => [row, 4 * word, 1, 4]);
    const weights = run.origin("weights", cycle);
    return {
      A: [rowsOf("l0a", 0, run.depths.l0a), tmul ? rowsOf("l0a", tmul.aBase, tmul.rows) : []],
      B: [rowsOf("l0b", 0, run.depths.l0b), weights ? [[4 * weights[0], 4 * weights[1], 4, 4]] : []],
      C: [rowsOf("l0c", 0, run.depths.l0c), tmul ? rowsOf("l0c", tmul.cBase, tmul.rows) : []],
    };
  }

  layOut(product, c, rem) {
    const { m, n, k } = product;
    const gap = 0.7 * rem, margin = 3;
    const across = (this.canvas.clientWidth - gap - 2 * margin) / (k + n);
    const down = (this.canvas.clientHeight - gap - 2 * margin) / (k + m);
    this.across = Math.min(across, 2.2 * down);
    this.down = Math.min(down, 1.2 * across);
    const left = margin + (across - this.across) * (k + n) / 2;
    const top = margin + (down - this.down) * (k + m) / 2;
    const right = left + k * this.across + gap, bottom = top + k * this.down + gap;
    const [inA, inB, inC] = product.largest ??= [product.a, product.b, product.resultValue].map(largestOf);
    return [
      { name: "A", x: left, y: bottom, rows: m, columns: k, largest: inA, valueAt: i => product.a[i] },
      { name: "B", x: right, y: top, rows: k, columns: n, largest: inB, valueAt: i => product.b[i] },
      { name: "C", x: right, y: bottom, rows: m, columns: n, largest: inC, valueAt: i => c[i] },
    ];
  }

  drawNames(context, [a, b, c], colours) {
    const line = 1.45 * colours.rem;
    context.font = `bold ${1.1 * colours.rem}px system-ui, sans-serif`;
    context.textAlign = "right";
    [[b, "→", 3], [c, "↘", 2], [a, "↓", 1]].forEach(([matrix, arrow, up]) => {
      const text = `${matrix.name} ${matrix.rows}×${matrix.columns} ${arrow}`;
      const x = Math.max(b.x - 0.9 * colours.rem, context.measureText(text).width);
      context.fillStyle = colours[matrix.name.toLowerCase()];
      context.fillText(text, x, Math.max(a.y - up * line, (3.5 - up) * line));
    });
  }

  show(run, cycle, colours) {
    const product = run.productAt(cycle);
    if (!product.shown) {
      this.drawn = [];
      contextOf(this.canvas);
      setText(this.caption, `${product.m}×${product.n}×${product.k} is not drawn: sizes go from 1 to 256.`);
      return;
    }
    const c = new Array(product.m * product.n).fill(null);
    for (let i = 0; i < product.resultCycle.length && product.resultCycle[i] <= cycle; i++) {
      c[product.resultIndex[i]] = product.resultValue[i];
    }
    const read = c.reduce((count, value) => count + (value !== null), 0);
    setText(this.caption, `Dashed: in a buffer. Solid: in the array. ${grouped(read)} of ` +
      `${grouped(c.length)} results read.${product.guessed ? " Equal blocks may be mixed up." : ""}`);

    const context = contextOf(this.canvas);
    const blocks = this.blocksAt(run, cycle);
    this.drawn = this.layOut(product, c, colours.rem);
    this.drawOperands(context, product, colours);
    this.drawValues(context, this.drawn[2], colours);
    for (const matrix of this.drawn) {
      blocks[matrix.name].forEach((boxes, solid) =>
        this.drawBoxes(context, matrix, boxes, colours[matrix.name.toLowerCase()], solid));
    }
    this.drawNames(context, this.drawn, colours);
    this.panel.dataset.blocks = JSON.stringify(
      Object.entries(blocks).map(([name, [, inArray]]) => [name, joined(inArray)]));
  }

  // A and B never change, so they are drawn once and copied.
  drawOperands(context, product, colours) {
    const { width, height } = this.canvas;
    const key = [product.cycle, width, height, colours.ink].join();
    if (width === 0 || height === 0) return;
    if (this.operandsKey !== key) {
      this.operandsKey = key;
      this.operands = new OffscreenCanvas(width, height);
      const own = this.operands.getContext("2d");
      own.setTransform(context.getTransform());
      own.textBaseline = "middle";
      this.drawn.slice(0, 2).forEach(matrix => this.drawValues(own, matrix, colours));
    }
    context.drawImage(this.operands, 0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
  }
}
