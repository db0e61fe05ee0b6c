// SPDX-License-Identifier: MIT
// The table of one buffer.

class BufferTable {
  constructor(panel, rowCount, base, wordsInRow, characters) {
    Object.assign(this, { base, wordsInRow, scroller: panel.querySelector(".rows") });
    panel.style.setProperty("--digits", Math.max(String(rowCount - 1).length, 2));
    panel.style.setProperty("--characters", characters);
    this.rows = Array.from({ length: rowCount }, () => {
      const row = add(this.scroller, "div", "row");
      const index = add(row, "span", "index"), values = add(row, "div", "values");
      return { row, index, cells: [0, 1, 2, 3].map(() => add(values, "span")) };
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

  // Separate from show(), so that the browser lays the page out only once. A buffer that the user
  // has chosen to scroll is left alone.
  follow() {
    if (!this.followed || document.activeElement === this.scroller) return;
    const { offsetTop, offsetHeight } = this.followed.row;
    const { scrollTop, clientHeight } = this.scroller;
    if (offsetTop < scrollTop || offsetTop + offsetHeight > scrollTop + clientHeight) {
      // From the very top if possible, and otherwise from the command's first row.
      this.scroller.scrollTop = [0, this.firstInUse?.row.offsetTop].find(
        top => top <= offsetTop && offsetTop + offsetHeight <= top + clientHeight) ?? offsetTop;
    }
  }
}
