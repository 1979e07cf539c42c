// The convergence curve, and the start of the page.

class Convergence {
  constructor(progress) {
    Object.assign(this, progress);
    track(byId("convergence"), { hover: (at, event) => this.hover(at, event) });
  }

  place(step) {
    return [this.chart.x.pixel(this.evaluations[step]), this.chart.y.pixel(this.values[step])];
  }

  hover(at, event) {
    const step = at && nearest(this.values.keys(), (one) => Math.abs(this.place(one)[0] - at[0]), Infinity);
    this.ring.replaceChildren();
    if (step === null) return showTip(null);
    const [cx, cy] = this.place(step);
    this.ring.append(svg("circle", { class: "hovered", cx, cy, r: 5 }));
    const heading = `After ${this.evaluations[step].toLocaleString("en")} evaluations`;
    showTip(event, heading, [[this.measure, formatted(this.values[step], 4)]]);
  }

  draw() {
    const last = this.evaluations.at(-1);
    const across = { title: "Evaluations", range: extent([0, last ?? 0]), isWhole: true };
    this.chart = chart(byId("convergence"), 280, across, { title: this.measure, range: extent(this.values) });
    const points = this.values.map((_, step) => this.place(step));
    this.ring = svg("g");
    if (points.length) this.chart.picture.append(svg("path", { class: "curve", d: `M${points.join("L")}` }), this.ring);
  }
}

const data = JSON.parse(byId("data").textContent);
const designs = data.front && new Designs(data.front);
designs?.views.push(new Scatter(designs), new Parallel(designs), new Table(designs), new Card(designs));
designs?.views.push(new Limits(designs, data.folder));
const convergence = data.progress && new Convergence(data.progress);

let drawnWidth = null;
function drawAll() {
  drawnWidth = document.body.clientWidth;
  designs?.update();
  convergence?.draw();
}
drawAll();
new ResizeObserver(() => document.body.clientWidth !== drawnWidth && requestAnimationFrame(drawAll)).observe(document.body);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
