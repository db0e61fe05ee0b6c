// SPDX-License-Identifier: MIT
// The buffers, the registers and the words of one run. Names are only ever set as text.

function add(parent, tag, className = "", text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.className = className;
  child.textContent = text;
  return child;
}

function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

class BufferTable {
  constructor(panel, rowCount, base, wordsInRow) {
    Object.assign(this, { base, wordsInRow, scroller: panel.querySelector(".rows") });
    panel.style.setProperty("--digits", Math.max(String(rowCount - 1).length, 2));
    this.rows = Array.from({ length: rowCount }, () => {
      const row = add(this.scroller, "div", "row");
      return { row, index: add(row, "span", "index"), cells: [0, 1, 2, 3].map(() => add(row, "span")) };
    });
  }

  // `active` is the row that an engine touches in this cycle, and `inUse` tests for its command's rows.
  show(valuesOf, knownOf, active, inUse, access) {
    const word = access ? (access.offset - this.base) / 4 : -1;
    const busRow = Math.floor(word / this.wordsInRow);
    this.rows.forEach(({ row, index, cells }, i) => {
      const known = knownOf(i);
      setText(index, (i === active ? "▶" : inUse(i) ? "•" : "") + String(i).padStart(2));
      row.classList.toggle("active", i === active);
      row.classList.toggle("in-use", inUse(i));
      valuesOf(i).forEach((value, j) => {
        const onBus = i === busRow && (this.wordsInRow === 1 || j === word % 4);
        setText(cells[j], known >> j & 1 ? value : value ? value + "?" : "·");
        cells[j].className = onBus ? "on-bus" : known >> j & 1 ? "" : "unknown";
      });
    });
    this.firstInUse = this.rows.find((_, i) => inUse(i));
    this.followed = this.rows[active] ?? this.firstInUse ?? this.rows[busRow];
  }

  // Separate from show(), so that the browser lays the page out only once.
  follow() {
    if (!this.followed) return;
    const { offsetTop, offsetHeight } = this.followed.row;
    const { scrollTop, clientHeight } = this.scroller;
    if (offsetTop < scrollTop || offsetTop + offsetHeight > scrollTop + clientHeight) {
      // From the very top if possible, and otherwise from the command's first row.
      this.scroller.scrollTop = [0, this.firstInUse?.row.offsetTop, offsetTop].find(
        top => top <= offsetTop && offsetTop + offsetHeight <= top + clientHeight);
    }
  }
}

function describeAccess({ offset, value, write, hangs, answered }, depths) {
  const within = (base, bytes) => offset >= base && offset < base + bytes;
  const inBuffer = within(L0A, 4 * depths.l0a) || within(L0B, 4 * depths.l0b);
  let place = REGISTER_NAMES[offset / 4] ?? `offset 0x${offset.toString(16)}`;
  if (inBuffer) place = `${offset < L0B ? "L0A" : "L0B"} row ${(offset & 0xff) / 4}`;
  if (within(L0C, 16 * depths.l0c)) {
    place = `L0C row ${(offset - L0C) >> 4}, lane ${(offset >> 2) & 3}`;
  }
  const bits = names => names.filter((_, bit) => value >> bit & 1).join(" + ") || "nothing";
  let shown = inBuffer ? `[${elementsOf(value).join(", ")}]` : value;
  if (offset === 0) shown = bits(["LDTILE", "TMUL", "ACC"]);
  if (offset === STATUS) shown = bits(["BUSY", "DONE"]);
  if (write) return `The CPU writes ${shown} to ${place}.`;
  if (hangs) return `The CPU reads ${place}, and gets no answer.`;
  return `The CPU reads ${place}${answered ? `, and gets ${shown}` : ""}.`;
}

class RunPanels {
  constructor(run, parent) {
    const section = document.getElementById("run-template").content.firstElementChild.cloneNode(true);
    const part = selector => section.querySelector(selector);
    parent.appendChild(section).classList.toggle("unnamed", run.products.length === 0);
    part("h1").textContent = run.name;
    this.run = run;
    this.doing = part(".doing");
    this.finding = part(".finding");
    this.l0a = new BufferTable(part(".l0a"), run.depths.l0a, L0A, 1);
    this.l0b = new BufferTable(part(".l0b"), run.depths.l0b, L0B, 1);
    this.l0c = new BufferTable(part(".l0c"), run.depths.l0c, L0C, 4);
    const widest = run.widestValue("l0c", 4 * run.depths.l0c);
    part(".l0c").style.setProperty("--cell", `${Math.max(widest, 4) + 1.5}ch`);
    this.array = new ArrayDrawing(part(".array"));
    this.matrices = run.products.length ? new MatrixDrawing(part(".matrices")) : null;
    this.registers = ["BUSY", "DONE", ...REGISTER_NAMES.slice(2)].map(name => {
      add(part("dl"), "dt", "", name);
      return add(part("dl"), "dd", name);
    });
    this.totals = [...Object.keys(run.lanes), "array use"].map(name => {
      const total = add(part(".totals"), "span", "", ` ${name}`);
      return total.insertBefore(document.createElement("b"), total.firstChild);
    });
  }

  showBuffers(cycle, access, tmul) {
    const value = (name, index) => this.run.value(name, cycle, index);
    const within = (buffer, base, rows) => i =>
      base != null && ((i - base) & (this.run.depths[buffer] - 1)) < rows;
    this.l0a.show(i => elementsOf(value("l0a", i)), i => value("l0a_known", i),
      value("l0a_reading") - 1, within("l0a", tmul?.aBase, tmul?.rows), access);
    this.l0b.show(i => elementsOf(value("l0b", i)), i => value("l0b_known", i),
      value("l0b_reading") - 1, within("l0b", this.run.ldtileBaseAt(cycle), 4), access);
    this.l0c.show(i => [0, 1, 2, 3].map(j => value("l0c", 4 * i + j)), i => value("l0c_known", i),
      value("l0c_writing") - 1, within("l0c", tmul?.cBase, tmul?.rows), access);
    [value("ldtile_busy") | value("tmul_busy"), ...["done", "a_base", "b_base", "c_base", "m_rows"]
      .map(name => value(name))].forEach((number, i) => {
      setText(this.registers[i], number);
      this.registers[i].classList.toggle("set", i < 2 && number === 1);
    });
  }

  showStory(cycle, access, tmul, ended) {
    const run = this.run;
    const regions = run.regions.filter(region => region.from <= cycle && cycle < region.to);
    const sentences = [
      regions.length && `In ${regions.map(region => region.name).join(" › ")}:`,
      ended && `Finished after ${grouped(run.length)} cycles.`,
      run.resets.includes(cycle) && "Reset.",
      run.value("ldtile_busy", cycle) && "LDTILE is shifting L0B into the array.",
      tmul && `TMUL is sending ${tmul.rows} row${tmul.rows > 1 ? "s" : ""} through the array, ` +
        `${tmul.acc ? "adding to" : "replacing"} L0C from row ${tmul.cBase}.`,
      access ? describeAccess(access, run.depths) : !ended && "The bus is idle.",
    ];
    setText(this.doing, sentences.filter(Boolean).join(" "));
    setText(this.finding, run.findings.filter(finding => finding.cycle === cycle).map(finding =>
      `▲ ${finding.source ? finding.source + ": " : ""}${finding.level}: ${finding.kind}. ` +
      `${finding.what} ${finding.board} ${finding.remedy}`).join("\n"));

    const { counts, arrayUse } = run.totals(cycle);
    counts.forEach(([, count], i) => setText(this.totals[i], grouped(count)));
    setText(this.totals.at(-1), `${(100 * arrayUse).toFixed(1)}%`);
  }

  show(position, colours) {
    const cycle = Math.min(position, this.run.length - 1);
    const access = this.run.accessAt(cycle);
    const tmul = this.run.tmulAt(cycle);
    this.showBuffers(cycle, access, tmul);
    this.showStory(cycle, access, tmul, position >= this.run.length - 1);
    this.array.show(this.run, cycle);
    this.matrices?.show(this.run, cycle, colours);
    this.l0a.follow();
    this.l0b.follow();
    this.l0c.follow();
  }
}
