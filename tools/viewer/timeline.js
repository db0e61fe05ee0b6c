// SPDX-License-Identifier: MIT
// The timeline: a band of lanes for each run, on one scale.

const LANE_COLOURS = { writes: "ink", polls: "soft", results: "c", LDTILE: "b", TMUL: "a" };
const FEWEST_CYCLES = 24;

class Timeline {
  constructor(canvas, runs, seek, redraw) {
    Object.assign(this, { canvas, runs, redraw, from: 0 });
    this.span = this.length = Math.max(...runs.map(run => run.length));
    canvas.addEventListener("pointerdown", event => {
      canvas.setPointerCapture(event.pointerId);
      seek(this.findingNear(event)?.cycle ?? Math.floor(this.cycleAt(event.offsetX)));
    });
    canvas.addEventListener("pointermove", event => {
      const finding = this.findingNear(event);
      canvas.title = finding ? finding.kind : "Drag to scrub, scroll to zoom, Shift+scroll to pan";
      if (event.buttons && event.movementX) seek(Math.floor(this.cycleAt(event.offsetX)));
    });
    canvas.addEventListener("wheel", event => {
      event.preventDefault();
      if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.setWindow(this.from + (event.deltaX || event.deltaY) * this.span / this.width, this.span);
        redraw();
      } else {
        this.zoom(Math.exp(event.deltaY / 300), this.cycleAt(event.offsetX));
      }
    }, { passive: false });
  }

  cycleAt(x) {
    return this.from + (x - this.left) * this.span / this.width;
  }

  xOf(cycle) {
    return this.left + (cycle - this.from) * this.width / this.span;
  }

  findingNear({ offsetX, offsetY }) {
    const distance = mark => Math.hypot(mark.x - offsetX, mark.y - offsetY);
    return this.marks.filter(mark => distance(mark) < 12).sort((p, q) => distance(p) - distance(q))[0];
  }

  setWindow(from, span) {
    this.span = Math.min(Math.max(span, FEWEST_CYCLES), this.length);
    this.from = Math.min(Math.max(from, 0), this.length - this.span);
  }

  zoom(factor, around) {
    const share = (around - this.from) / this.span;
    this.setWindow(this.from, this.span * factor);
    this.setWindow(around - share * this.span, this.span);
    this.redraw();
  }

  reveal(cycle) {
    if (cycle < this.from || cycle + 1 > this.from + this.span) {
      this.setWindow(cycle - this.span / 4, this.span);
    }
  }

  // Zoomed in, each event is a bar. Zoomed out, a column's height shows how busy it is.
  drawLane(context, lane, y, height) {
    const first = countUpTo(lane.to, this.from - 1), end = countUpTo(lane.from, this.from + this.span);
    if (end - first < this.width / 2) {
      for (let i = first; i < end; i++) {
        const x = this.xOf(lane.from[i]);
        context.fillRect(x, y, Math.max(this.xOf(lane.to[i] + 1) - x - 1, 1), height);
      }
      return;
    }
    if (!lane.before) {
      lane.before = new Float64Array(lane.from.length + 1);
      lane.from.forEach((from, i) => { lane.before[i + 1] = lane.before[i] + lane.to[i] - from + 1; });
    }
    const filledBefore = cycle => {
      const count = countUpTo(lane.from, cycle);
      return lane.before[count] - (count ? Math.max(lane.to[count - 1] + 1 - cycle, 0) : 0);
    };
    for (let x = this.left; x < this.left + this.width; x += 2) {
      const from = this.cycleAt(x), to = this.cycleAt(x + 2);
      const share = Math.min((filledBefore(to) - filledBefore(from)) / (to - from), 1);
      const bar = share > 0 ? Math.max(Math.sqrt(share) * height, 1) : 0;
      context.fillRect(x, y + height - bar, 2, bar);
    }
  }

  drawRegions(context, run, y, height, colours) {
    context.textAlign = "left";
    for (const region of run.regions) {
      const from = Math.max(this.xOf(region.from), this.left), to = this.xOf(region.to);
      if (to < this.left + 1 || from > this.left + this.width) continue;
      context.fillStyle = region.depth % 2 ? colours.page : colours.line;
      context.fillRect(from, y, Math.max(to - from - 1, 1), height);
      context.fillStyle = colours.ink;
      if (context.measureText(region.name).width + 8 < to - from) {
        context.fillText(region.name, from + 4, y + height / 2);
      }
    }
  }

  drawFindings(context, run, y, height, bottom, colours) {
    context.fillStyle = context.strokeStyle = colours.bad;
    for (const { cycle, kind, level } of run.findings) {
      const x = this.xOf(cycle + 0.5);
      const mark = new Path2D(`M${x} ${y}l6 ${height}h-12z`);
      context.fillRect(x - 0.5, y + height, 1, bottom - y - height);
      if (level === "error") context.fill(mark);
      else context.stroke(mark);
      this.marks.push({ x, y: y + height / 2, cycle, kind });
    }
  }

  drawAxis(context, y, colours) {
    const start = this.runs.length === 1 ? this.runs[0].start : 0;
    const least = Math.max(this.span * 7 * colours.rem / this.width, 1);
    const step = [1, 2, 5, 10].map(m => m * 10 ** Math.floor(Math.log10(least))).find(s => s >= least);
    context.fillStyle = colours.soft;
    context.textAlign = "left";
    for (let cycle = Math.ceil((start + this.from) / step) * step;
      cycle < start + this.from + this.span - 0.6 * least; cycle += step) {
      context.fillRect(this.xOf(cycle - start), y, 1, colours.rem);
      context.fillText(grouped(cycle), this.xOf(cycle - start) + 4, y + 0.55 * colours.rem);
    }
  }

  drawBand(context, run, top, pitch, colours) {
    const lanes = Object.entries(run.lanes);
    const bottom = top + (1 + lanes.length) * pitch;
    context.textAlign = "right";
    ["", ...Object.keys(run.lanes)].forEach((name, i) => {
      context.fillStyle = colours[LANE_COLOURS[name]] ?? colours.ink;
      const label = name || (this.runs.length > 1 ? run.name.slice(-11) : "");
      context.fillText(label, this.left - 12, top + (i + 0.45) * pitch);
    });
    context.save();
    context.clip(new Path2D(`M${this.left - 6} 0h${this.width + 12}V${bottom}H${this.left - 6}z`));
    this.drawRegions(context, run, top, pitch - 2, colours);
    lanes.forEach(([name, lane], i) => {
      const y = top + (i + 1) * pitch;
      context.fillStyle = colours.page;
      context.fillRect(this.left, y, this.xOf(run.length) - this.left, pitch - 2);
      context.fillStyle = colours[LANE_COLOURS[name]];
      this.drawLane(context, lane, y, pitch - 2);
    });
    this.drawFindings(context, run, top, pitch - 2, bottom, colours);
    context.restore();
  }

  show(position, colours) {
    const pitch = colours.rem * (this.runs.length > 2 ? 0.75 : this.runs.length > 1 ? 0.95 : 1.25);
    const axis = 3 + this.runs.length * 6 * pitch;
    this.canvas.style.height = `${axis + 1.2 * colours.rem}px`;
    const context = contextOf(this.canvas);
    this.left = 6 * colours.rem;
    this.width = this.canvas.clientWidth - this.left - 6;
    this.marks = [];
    context.font = `${Math.min(0.92 * colours.rem, 0.95 * pitch)}px system-ui, sans-serif`;
    this.runs.forEach((run, i) => this.drawBand(context, run, 3 + i * 6 * pitch, pitch, colours));
    this.drawAxis(context, axis, colours);

    const x = this.xOf(position + 0.5);
    if (x < this.left) return;
    context.fillStyle = colours.panel;
    context.fillRect(x - 2, 2 + pitch, 4, axis - pitch - 2);
    context.fillStyle = colours.ink;
    context.fill(new Path2D(`M${x - 1} ${2 + pitch}h2V${axis - 6}l5 8h-12l5 -8z`));
  }
}
