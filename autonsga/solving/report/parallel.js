// Parallel coordinates: a line for each design. Dragging along an axis limits it, and a click on it lifts the limit.

const AXIS_REACH = 14;

class Parallel {
  constructor(designs) {
    this.designs = designs;
    track(byId("parallel"), {
      hover: (at, event) => designs.hover(at && this.nearest(at), event, at ? this.around(at).map((a) => a.column) : []),
      click: (at) => {
        const column = this.axisAt(at)?.column;
        if (!column?.isLimited) return designs.choose(this.nearest(at));
        column.clear();
        designs.update();
      },
      drag: (start, end, isDone) => this.drag(start, end, isDone),
    });
  }

  axisAt([x]) {
    return nearest(this.axes, (axis) => Math.abs(axis.x - x), AXIS_REACH);
  }

  // The axes on either side.
  around([x]) {
    const right = Math.max(1, this.axes.findIndex((axis, place) => axis.x >= x || place === this.axes.length - 1));
    return this.axes.slice(right - 1, right + 1);
  }

  nearest([x, y]) {
    const [left, right = left] = this.around([x]);
    const share = left ? clamp((x - left.x) / (right.x - left.x) || 0, 0, 1) : 0;
    const distance = (row) => Math.abs((1 - share) * left.ys[row] + share * right.ys[row] - y);
    return left ? nearest(this.designs.selected, distance, 12) : null;
  }

  path(row) {
    const points = this.axes.filter((axis) => Number.isFinite(axis.ys[row])).map((axis) => [axis.x, axis.ys[row]]);
    return points.length ? `M${points.join("L")}` : "";
  }

  drag(start, end, isDone) {
    const axis = this.axisAt(start);
    if (!axis) return;
    this.brush.setAttribute("d", isDone ? "" : `M${axis.x - 7},${start[1]}h14V${end[1]}h-14Z`);
    if (!isDone || !end) return;
    axis.column.limitTo(axis.y, start[1], end[1]);
    this.designs.update();
  }

  draw() {
    const { designs } = this;
    const holder = byId("parallel");
    const columns = designs.columns.filter((column) => designs.axes.has(column));
    const gap = Math.max(88, holder.parentElement.clientWidth / Math.max(columns.length, 1));
    const [height, top, bottom] = [320, 52, 304];
    const { pen, picture } = layers(holder, Math.floor(gap * columns.length), height, "Parallel coordinates");
    this.axes = columns.map((column, place) => {
      const y = scale(column.range, bottom, top, column.labels ? 0.08 : 0);
      return { column, x: Math.round(gap * (place + (columns.length > 2 ? 0.4 : 0.5))), y, ys: column.values.map(y.pixel) };
    });
    pen.lineWidth = designs.selected.length > 400 ? 1 : 1.3;
    const opacity = clamp(5 / Math.sqrt(designs.selected.length), 0.12, 0.8);
    designs.paint(pen, opacity, (row) => pen.stroke(new Path2D(this.path(row))));
    this.lines = svg("g");
    this.brush = svg("path", { class: "brush" });
    picture.append(this.lines, this.brush);
    for (const { column, x, y } of this.axes) {
      const name = shortened(column.name, Math.floor(Math.min(gap / 9.5, x / 4.2)));
      const note = [column.sense || column.role, ...(column.range.isLog ? ["log"] : [])].join(", ");
      picture.append(
        svg("text", { class: "title", x, y: 16, "text-anchor": "middle" }, name, svg("title", {}, column.name)),
        svg("text", { x, y: 32, "text-anchor": "middle" }, note),
        svg("path", { class: "axis", d: `M${x},${top}V${bottom}` }),
      );
      for (const [value, text] of marks(column, y, 6)) {
        picture.append(svg("path", { class: "axis", d: `M${x},${y.pixel(value)}h4` }));
        picture.append(svg("text", { class: "halo", x: x + 7, y: y.pixel(value) + 4 }, text));
      }
      if (column.isLimited) {
        const [from, to] = [column.most, column.least].map((limit) => clamp(y.pixel(limit) || bottom, top - 6, bottom + 6));
        picture.append(svg("path", { class: "brush", d: `M${x - 7},${from}h14V${to}h-14Z` }));
      }
      picture.append(svg("rect", { class: "handle", x: x - AXIS_REACH, y: top - 12, width: 2 * AXIS_REACH, height }));
    }
  }

  mark() {
    this.lines.replaceChildren(
      ...["chosen", "hovered"].map((kind) => svg("path", { class: kind, d: this.path(this.designs[kind]) })),
    );
  }
}
