// Two columns against each other, and a third as colour.

class Scatter {
  constructor(designs) {
    this.designs = designs;
    this.offered = listedColumns(designs);
    const options = () => this.offered.map((column, value) => html("option", { value }, shortened(column.name, 40)));
    byId("across").append(...options());
    byId("up").append(...options());
    byId("colour").append(html("option", { value: -1 }, "none"), ...options());
    byId("up").value = 1;
    byId("colour").value = designs.objectives.length > 2 ? 2 : -1;
    const recolour = () => designs.colourBy(this.offered[byId("colour").value]);
    recolour();
    byId("colour").addEventListener("change", recolour);
    for (const id of ["across", "up", "colour", "zoom"]) byId(id).addEventListener("change", () => designs.update());
    track(byId("scatter"), {
      hover: (at, event) => designs.hover(at && this.nearest(at), event, [this.across, this.up]),
      click: (at) => designs.choose(this.nearest(at)),
      drag: (start, end, isDone) => this.drag(start, end, isDone),
    });
  }

  place(row) {
    return [this.chart.x.pixel(this.across.values[row]), this.chart.y.pixel(this.up.values[row])];
  }

  isInside([x, y]) {
    const { box } = this.chart;
    return x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
  }

  nearest([x, y]) {
    const distance = (row) => Math.hypot(this.place(row)[0] - x, this.place(row)[1] - y);
    return nearest(this.designs.selected, distance, 28);
  }

  drag(start, end, isDone) {
    this.brush.setAttribute("d", isDone ? "" : `M${start}H${end[0]}V${end[1]}H${start[0]}Z`);
    if (!isDone || !end) return;
    // A level drag, as a finger makes without scrolling the page, limits one column alone.
    if (Math.abs(end[0] - start[0]) > 10) this.across.limitTo(this.chart.x, start[0], end[0]);
    if (Math.abs(end[1] - start[1]) > 10) this.up.limitTo(this.chart.y, start[1], end[1]);
    this.designs.update();
  }

  draw() {
    const { designs } = this;
    const holder = byId("scatter");
    [this.across, this.up] = [this.offered[byId("across").value], this.offered[byId("up").value]];
    const axis = (column) => ({
      ...column,
      title: column.sense ? `${shortened(column.name, 60)} (${column.sense})` : column.name,
      range: byId("zoom").checked && designs.selected.length && !column.labels
        ? extent(designs.selected.map((row) => column.values[row]))
        : column.range,
    });
    this.chart = chart(holder, clamp(holder.clientWidth * 0.9, 280, 430), axis(this.across), axis(this.up));
    const { pen, picture, x, y } = this.chart;
    const dot = (at, radius) => {
      if (!this.isInside(at)) return;
      pen.beginPath();
      pen.arc(...at, radius, 0, 2 * Math.PI);
      pen.fill();
    };
    const [xs, ys] = [this.across, this.up].map((column) => designs.others[designs.objectives.indexOf(column)]);
    pen.fillStyle = themed("faded");
    if (xs && ys) xs.forEach((value, row) => dot([x.pixel(value), y.pixel(ys[row])], 1.4));
    designs.paint(pen, 0.9, (row) => dot(this.place(row), designs.all.length > 400 ? 2.6 : 4));
    this.brush = svg("path", { class: "brush" });
    this.rings = svg("g");
    picture.append(this.brush, this.rings);
    this.legend(Boolean(xs && ys));
  }

  legend(hasOthers) {
    const key = (colour, text) => html("span", {}, html("i", { style: `background:${colour}` }), text);
    const column = this.designs.coloured;
    const keys = [];
    if (!column) keys.push(key("var(--accent)", "the front"));
    else if (column.labels) {
      keys.push(...column.labels.slice(0, HUES.length).map((label, code) => key(HUES[code], shortened(label, 24))));
    } else {
      const { low, high } = column.range;
      const ramp = html("i", { class: "ramp", style: `background:linear-gradient(to right,${RAMP})` });
      const name = `${shortened(column.name, 24)}: `;
      keys.push(html("span", {}, name, formatted(low, 3, high - low), ramp, formatted(high, 3, high - low)));
    }
    keys.push(html("span", {}, html("i", { class: "ring" }), "chosen"));
    if (hasOthers) keys.push(key("var(--faded)", "other feasible calls"));
    byId("legend").replaceChildren(...keys);
  }

  mark() {
    const rings = ["chosen", "hovered"].flatMap((kind) => {
      const [cx, cy] = this.place(this.designs[kind]);
      return this.isInside([cx, cy]) ? [svg("circle", { class: kind, cx, cy, r: 8 })] : [];
    });
    this.rings.replaceChildren(...rings);
  }
}
