// SPDX-License-Identifier: MIT
// Queries on the C model's recording. Nothing here simulates the NPU.

const STATUS = 0x04, L0A = 0x100, L0B = 0x200, L0C = 0x300;
const REGISTER_NAMES = ["CMD", "STATUS", "A_BASE", "B_BASE", "C_BASE", "M_ROWS"];
const CELL_SUM_BIAS = 1 << 17;

// How many of sorted[low..high) are at most `value`, plus low.
function countUpTo(sorted, value, low = 0, high = sorted.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const elementsOf = word => [0, 8, 16, 24].map(shift => (word >> shift) << 24 >> 24);
const largestOf = values => values.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
const grouped = number => number.toLocaleString("en-US");

async function loadWords() {
  const text = atob(document.getElementById("column-data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Int32Array(await new Response(stream).arrayBuffer());
}

// Replaces each description of a column in `owner` by the column.
function takeColumns(owner, words) {
  for (const [key, place] of Object.entries(owner)) {
    if (place?.rising === undefined) continue;
    const column = owner[key] = words.subarray(place.at, place.at + place.length);
    for (let i = 1; place.rising && i < column.length; i++) column[i] += column[i - 1];
  }
}

class Run {
  constructor(recorded, words) {
    Object.assign(this, recorded);
    [this, ...this.products].forEach(owner => takeColumns(owner, words));
    const accesses = wanted => ({
      from: this.accessCycle.filter((_, i) => wanted(i)),
      to: this.accessAck.filter((_, i) => wanted(i)),
    });
    const isPoll = i => this.accessOffset[i] === STATUS;
    this.lanes = {
      writes: accesses(i => this.accessWrite[i]),
      polls: accesses(i => !this.accessWrite[i] && isPoll(i)),
      results: accesses(i => !this.accessWrite[i] && !isPoll(i)),
      LDTILE: { from: this.ldtileCycle, to: this.ldtileEnd },
      TMUL: { from: this.tmulCycle, to: this.tmulEnd },
    };
    this.stops = {
      access: this.accessCycle,
      command: Int32Array.from([...this.ldtileCycle, ...this.tmulCycle]).sort(),
      finding: Int32Array.from(this.findings, finding => finding.cycle),
    };
    this.rowsBefore = [0];
    this.tmulRows.forEach((rows, i) => this.rowsBefore.push(this.rowsBefore[i] + rows));
  }

  value(name, cycle, index = 0) {
    const signal = this.signals[name] + index;
    const first = this.firstChange[signal];
    const after = countUpTo(this.changeCycle, cycle, first, this.firstChange[signal + 1]);
    return after > first ? this.changeValue[after - 1] : 0;
  }

  // In characters, over the whole run and the first `count` signals of that name.
  widestValue(name, count) {
    const [first, end] = [0, count].map(i => this.firstChange[this.signals[name] + i]);
    return String(-largestOf(this.changeValue.subarray(first, end))).length;
  }

  cell(k, j, cycle) {
    const packed = cycle < this.length ? this.value("cell", cycle, 4 * k + j) : 0;
    return packed ? { a: elementsOf(packed)[0], sum: (packed >>> 14) - CELL_SUM_BIAS } : null;
  }

  // Where a row's contents are from: [row of A, B or C, or step of the weights; step of A, or tile].
  origin(buffer, cycle, index = 0) {
    const packed = this.value(buffer + "_origin", cycle, index);
    return packed ? [(packed >> 16) & 0x7fff, packed & 0xffff] : null;
  }

  accessAt(cycle) {
    const i = countUpTo(this.accessCycle, cycle) - 1;
    if (i < 0 || cycle > this.accessAck[i]) return null;
    return {
      offset: this.accessOffset[i], value: this.accessValue[i], write: this.accessWrite[i],
      hangs: this.accessHangs[i], answered: cycle === this.accessAck[i],
    };
  }

  tmulAt(cycle) {
    const i = countUpTo(this.tmulCycle, cycle - 1) - 1;
    if (i < 0 || !this.value("tmul_busy", cycle)) return null;
    return {
      rows: this.tmulRows[i], aBase: this.tmulABase[i], cBase: this.tmulCBase[i],
      acc: this.tmulAcc[i],
    };
  }

  // The first row of L0B that the running LDTILE reads, or null.
  ldtileBaseAt(cycle) {
    const i = countUpTo(this.ldtileCycle, cycle - 1) - 1;
    return i >= 0 && this.value("ldtile_busy", cycle) ? this.ldtileBBase[i] : null;
  }

  productAt(cycle) {
    return this.products.findLast(product => product.cycle <= cycle) ?? this.products[0];
  }

  totals(cycle) {
    const counts = Object.entries(this.lanes).map(([name, lane]) => [name, countUpTo(lane.from, cycle)]);
    const finished = countUpTo(this.tmulEnd, cycle);
    return { counts, arrayUse: this.rowsBefore[finished] / (cycle + 1) };
  }
}
