// The views that are text: the sortable table with its CSV, the typed limits, and the chosen design.

const MOST_LISTED = 120; // columns. Variables beyond these are only in the chosen design and the CSV
const ROWS_AT_A_TIME = 100;
const listedColumns = (designs) =>
  designs.columns.filter((column, place) => column.role !== "variable" || place < MOST_LISTED);

class Table {
  constructor(designs) {
    this.designs = designs;
    const numbers = { name: "#", values: designs.numbers, text: (row) => String(designs.numbers[row]) };
    this.columns = [numbers, ...listedColumns(designs)];
    [this.key, this.direction, this.shown] = [this.columns[1], 1, ROWS_AT_A_TIME];
    this.headings = this.columns.map((column) => {
      const button = html("button", { title: column.name }, column.name);
      button.addEventListener("click", () => {
        [this.key, this.direction] = [column, column === this.key ? -this.direction : 1];
        this.redraw();
      });
      return html("th", { scope: "col" }, button);
    });
    this.body = html("tbody");
    this.body.addEventListener("pointerleave", () => designs.hover(null));
    byId("table").append(html("thead", {}, html("tr", {}, ...this.headings)), this.body);
    byId("more").addEventListener("click", () => {
      this.shown *= 3;
      this.redraw();
    });
    byId("download").addEventListener("click", () => this.download());
  }

  // Missing values come last either way.
  sorted() {
    const { values } = this.key;
    const order = (a, b) => Number.isNaN(values[a]) - Number.isNaN(values[b]) || this.direction * (values[a] - values[b]);
    return [...this.designs.selected].sort(order);
  }

  download() {
    const { columns } = this.designs;
    const line = (cells) => cells.map((cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)) + "\n";
    const lines = this.sorted().map((row) => line(columns.map((column) => column.cells[row])));
    const file = new Blob([line(columns.map((column) => column.heading)), ...lines], { type: "text/csv" });
    html("a", { href: URL.createObjectURL(file), download: "selection.csv" }).click();
  }

  redraw() {
    this.draw();
    this.mark();
  }

  draw() {
    const { designs } = this;
    this.headings.forEach((heading, place) => {
      const sort = this.direction > 0 ? "ascending" : "descending";
      heading.setAttribute("aria-sort", this.columns[place] === this.key ? sort : "none");
    });
    this.lines = new Map();
    for (const row of this.sorted().slice(0, this.shown)) {
      const line = html("tr", { tabindex: 0 }, ...this.columns.map((column) => html("td", {}, column.text(row))));
      line.addEventListener("pointerenter", () => designs.hover(row));
      line.addEventListener("click", () => designs.choose(row));
      line.addEventListener("keydown", (event) => event.key === "Enter" && designs.choose(row));
      this.lines.set(row, line);
    }
    this.body.replaceChildren(...this.lines.values());
    byId("more").hidden = designs.selected.length <= this.shown;
    byId("download").disabled = !designs.selected.length;
  }

  mark() {
    for (const [row, line] of this.lines) {
      line.classList.toggle("is-chosen", row === this.designs.chosen);
      line.classList.toggle("is-hovered", row === this.designs.hovered);
    }
  }
}

class Limits {
  constructor(designs, folder) {
    Object.assign(this, { designs, folder, refreshers: [] });
    for (const column of listedColumns(designs)) {
      const isAxis = html("input", { type: "checkbox", title: "Show it as an axis" });
      isAxis.checked = designs.axes.has(column);
      isAxis.addEventListener("change", () => {
        designs.axes[isAxis.checked ? "add" : "delete"](column);
        designs.update();
      });
      const inputs = column.labels ? [this.choice(column)] : [this.bound(column, "least"), this.bound(column, "most")];
      for (const input of inputs) input.addEventListener("change", () => designs.update());
      byId("limits").append(html("div", {}, html("label", { title: column.name }, isAxis, " ", column.name), ...inputs));
    }
    byId("reset").addEventListener("click", () => {
      for (const column of designs.columns) column.clear();
      designs.update();
    });
  }

  bound(column, end) {
    const input = html("input", { type: "number", step: "any", placeholder: `at ${end}`, "aria-label": `${column.name} at ${end}` });
    const open = end === "least" ? -Infinity : Infinity;
    input.addEventListener("change", () => (column[end] = input.value === "" ? open : input.valueAsNumber));
    this.refreshers.push(() => (input.value = column[end] === open ? "" : column[end]));
    return input;
  }

  choice(column) {
    const options = column.labels.map((label, value) => html("option", { value }, shortened(label, 40)));
    const select = html("select", { "aria-label": column.name }, html("option", { value: "" }, "any"), ...options);
    select.addEventListener("change", () => {
      if (select.value === "") column.clear();
      else column.least = column.most = Number(select.value);
    });
    this.refreshers.push(() => {
      const code = Math.max(0, Math.ceil(column.least));
      // After a drag over several labels, none of the options is true.
      select.value = !column.isLimited ? "" : code === Math.floor(column.most) ? code : "several";
    });
    return select;
  }

  draw() {
    const { selected, all, columns } = this.designs;
    for (const refresh of this.refreshers) refresh();
    const limited = columns.filter((column) => column.isLimited);
    const total = `${all.length.toLocaleString("en")} design${all.length > 1 ? "s" : ""}`;
    byId("count").textContent = limited.length ? `${selected.length.toLocaleString("en")} of ${total}` : total;
    byId("reset").disabled = !limited.length;
    const quoted = (word) => (/^[\w.=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
    const flags = limited.flatMap((column) =>
      ["least", "most"]
        .filter((end) => Number.isFinite(column[end]))
        .map((end) => `--at-${end} ${quoted(`${column.name}=${column[end]}`)}`),
    );
    byId("command").hidden = !flags.length || limited.some((column) => column.labels);
    byId("command").lastChild.textContent = ["autonsga pick", this.folder, ...flags].join(" ");
  }
}

class Card {
  constructor(designs) {
    this.designs = designs;
  }

  draw() {
    this.row = null;
  }

  mark() {
    const { designs } = this;
    if (this.row === designs.chosen) return;
    const row = (this.row = designs.chosen);
    if (!designs.selected.length) return byId("design").replaceChildren(html("h3", {}, "No design passes the filters"));
    const parts = [html("h3", {}, designs.title(row))];
    if (row === designs.knee) {
      const among = designs.selected.length < designs.all.length ? " within the filters," : "";
      parts.push(html("p", { class: "quiet" }, `The best compromise${among} if all objectives matter alike.`));
    }
    const titles = { objective: "Objectives", variable: "Variables", constraint: "Constraints", output: "Side outputs" };
    for (const [role, title] of Object.entries(titles)) {
      const pairs = designs.columns.filter((c) => c.role === role).map((column) => [column.name, column.text(row, 6)]);
      if (pairs.length) parts.push(html("h4", {}, title), valueList(pairs));
    }
    byId("design").replaceChildren(...parts);
  }
}
