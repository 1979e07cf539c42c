// The designs, and what the views share about them: the limits, the chosen design and the one under the pointer.

const RAMP = ["#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#b5de2b"];
const HUES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c6d31", "#7b61c9", "#999933"];
const MOST_AXES = 12;

class Column {
  constructor(given) {
    Object.assign(this, given);
    const codes = new Map(given.labels?.map(([cell], code) => [cell, code]));
    this.labels = given.labels?.map(([, label]) => label);
    this.values = this.cells.map((cell) => (this.labels ? codes.get(cell) : cell === "" ? NaN : Number(cell)));
    this.range = extent(this.values);
    this.range.isLog &&= !this.labels;
    this.isWhole = this.values.every(Number.isInteger);
    this.sense = this.role === "objective" ? (this.maximize ? "maximise" : "minimise") : "";
    this.clear();
  }

  clear() {
    [this.least, this.most] = [-Infinity, Infinity];
  }

  get isLimited() {
    return this.least > -Infinity || this.most < Infinity;
  }

  // From a drag between two pixels of an axis. The ends are rounded to what a person would type.
  limitTo(axis, first, second) {
    const ends = [first, second].map((pixel) => Number(formatted(axis.value(pixel), 4, axis.span)));
    [this.least, this.most] = ends.sort((a, b) => a - b);
  }

  text(row, digits = 5) {
    const value = this.values[row];
    if (this.labels) return this.labels[value];
    if (Number.isNaN(value)) return this.cells[row];
    return this.isWhole && Math.abs(value) < 1e15 ? String(value) : formatted(value, digits, this.range.high - this.range.low);
  }

  colour(value) {
    if (this.labels) return HUES[value % HUES.length];
    const place = clamp(scale(this.range, 0, RAMP.length - 1).pixel(value) || 0, 0, RAMP.length - 1.001);
    const [from, to] = RAMP.slice(Math.floor(place));
    const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
    return `rgb(${[1, 3, 5].map((at) => channel(from, at) + (place % 1) * (channel(to, at) - channel(from, at)))})`;
  }
}

class Designs {
  constructor(front) {
    Object.assign(this, front);
    this.columns = front.columns.map((column) => new Column(column));
    this.objectives = this.columns.filter((column) => column.role === "objective");
    const varying = this.columns.filter((column) => column.role === "variable" && column.range.low < column.range.high);
    this.axes = new Set([...this.objectives, ...varying].slice(0, Math.max(MOST_AXES, this.objectives.length)));
    this.all = this.selected = front.numbers.map((_, row) => row);
    this.clicked = this.hovered = null;
    this.views = []; // each has draw(), and may have mark() for what a hover or a click changes
    this.colourBy(null);
  }

  colourBy(column) {
    this.coloured = column;
    this.colours = column?.values.map((value) => column.colour(value));
  }

  // Calls `paint(row)` with the pen set for each design, those outside the limits first.
  paint(pen, opacity, paint) {
    const inside = new Set(this.selected);
    pen.fillStyle = pen.strokeStyle = themed("faded");
    pen.globalAlpha = opacity / 2;
    for (const row of this.all) if (!inside.has(row)) paint(row);
    const plain = themed("accent");
    pen.globalAlpha = opacity;
    for (const row of this.selected) {
      pen.fillStyle = pen.strokeStyle = this.colours?.[row] ?? plain;
      paint(row);
    }
  }

  update() {
    const limited = this.columns.filter((column) => column.isLimited);
    this.selected = this.all.filter((row) => limited.every((c) => c.values[row] >= c.least && c.values[row] <= c.most));
    this.knee = nearest(this.selected, (row) => this.places[row], Infinity) ?? this.knee;
    if (!this.selected.includes(this.clicked)) this.clicked = null;
    for (const view of this.views) view.draw();
    this.mark();
  }

  mark() {
    for (const view of this.views) view.mark?.();
  }

  // Until a design is clicked, it is the one that `autonsga pick` gives for these limits.
  get chosen() {
    return this.clicked ?? this.knee;
  }

  choose(row) {
    this.clicked = row;
    this.mark();
  }

  // With an event, a tip shows the design's objectives and the `more` columns.
  hover(row, event, more = []) {
    if (row === null || !event) showTip(null);
    else {
      const shown = [...new Set([...this.objectives.slice(0, 8), ...more])];
      showTip(event, this.title(row), shown.map((column) => [shortened(column.name, 40), shortened(column.text(row), 40)]));
    }
    if (row === this.hovered) return;
    this.hovered = row;
    this.mark();
  }

  title(row) {
    return `Design ${this.numbers[row]}${row === this.knee ? " · the knee" : ""}`;
  }
}
