// SPDX-License-Identifier: MIT
// Where A, B and C go on a canvas, so that as many of their numbers as possible can be read.

// Lines of matrices. In the first, "-" is a space as wide as A, so that B is above C and A is
// beside it, and C's rows and columns line up with theirs.
const ALIGNED = ["-B", "AC"];
const ARRANGEMENTS = [ALIGNED, ["AB", "C"], ["A", "B", "C"], ["ABC"]];
const SMALLEST_FONT = 9.5, GOOD_FONT = 13;
const CANVAS_MARGIN = 3;

const cellWithDigits = (font, characters) =>
  ({ font, across: font * (0.6 * characters + 0.5), down: font * 1.3 });
const plainCell = size => ({ font: 0, across: 1.25 * size, down: size });

// Each matrix with its cells and its corner, below a line for its name. Null if they do not fit.
function placed(lines, matrices, cellOf, { width, height, rem }) {
  const gap = 0.6 * rem, nameHeight = 1.35 * rem, nameWidth = 6 * rem;
  const sized = name => {
    const matrix = { ...matrices[name], ...cellOf(name) };
    if (lines === ALIGNED && name === "B") matrix.across = cellOf("C").across;
    return { ...matrix, width: matrix.columns * matrix.across, height: matrix.rows * matrix.down };
  };
  const rows = lines.map(line => [...line].map(
    name => name === "-" ? { width: sized("A").width, height: 0 } : sized(name)));
  const widthOf = row => row.reduce((sum, one) => sum + Math.max(one.width, nameWidth) + gap, -gap);
  const heightOf = row => nameHeight + Math.max(...row.map(one => one.height));
  const totalHeight = rows.reduce((sum, row) => sum + heightOf(row), 0);
  if (Math.max(...rows.map(widthOf)) > width - 2 * CANVAS_MARGIN) return null;
  if (totalHeight > height - CANVAS_MARGIN) return null;

  let y = (height - CANVAS_MARGIN - totalHeight) / 2;
  for (const row of rows) {
    let x = (width - widthOf(row)) / 2;
    for (const one of row) {
      Object.assign(one, { x, y: y + nameHeight });
      x += Math.max(one.width, nameWidth) + gap;
    }
    y += heightOf(row);
  }
  return rows.flat().filter(one => one.name);
}

// `matrices` has A, B and C, each with its name, rows, columns and widest value in characters.
function arranged(matrices, room) {
  const allDigits = font => name => cellWithDigits(font, matrices[name].characters);
  const digitsInC = share => font => name => name === "C" ? allDigits(font)(name) : plainCell(share * font);
  const noDigits = size => () => plainCell(size);
  const largestFont = 1.5 * room.rem;
  const choices = [
    [[ALIGNED], allDigits, GOOD_FONT], [ARRANGEMENTS, allDigits, SMALLEST_FONT],
    ...[1, 0.4].map(share => [ARRANGEMENTS.slice(1), digitsInC(share), SMALLEST_FONT]),
    [[ALIGNED], noDigits, 0.05],
  ];
  for (const [arrangements, cells, smallest] of choices) {
    for (let size = largestFont; size >= smallest; size *= 0.98) {
      const result = arrangements.map(lines => placed(lines, matrices, cells(size), room)).find(Boolean);
      if (result) return result;
    }
  }
  return [];
}
