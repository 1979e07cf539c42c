// What the views share: elements, numbers, scales, axes and the pointer. The user's text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const shortened = (text, most) => ([...text].length > most ? [...text].slice(0, most - 1).join("") + "…" : text);

// With `digits` significant digits, and more where values that far apart as `span` would look alike.
function formatted(value, digits, span = 0) {
  const size = Math.abs(value);
  if (span > 0 && size > span) digits += Math.floor(Math.log10(size / span));
  if (size >= 1 && size < 1e6) digits = Math.max(digits, Math.floor(Math.log10(size)) + 1);
  const rounded = Number(value.toPrecision(Math.min(digits, 17)));
  return size && (size < 1e-3 || size >= 1e6) ? rounded.toExponential().replace("+", "") : String(rounded);
}

// The range of the values. It is logarithmic if most of them would otherwise crowd at its low end.
function extent(values) {
  const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
  const [low, high] = sorted.length ? [sorted[0], sorted.at(-1)] : [0, 0];
  return { low, high, isLog: low > 0 && high > 1000 * low && sorted[sorted.length >> 1] < 0.02 * high };
}

// Places a range between two pixels, with a share of it to spare at each end.
function scale({ low, high, isLog }, from, to, spare = 0) {
  const [forth, back] = isLog ? [Math.log10, (power) => 10 ** power] : [Number, Number];
  const margin = (forth(high) - forth(low)) * spare || (low === high ? Math.abs(low) / 10 || 1 : 0);
  const [first, last] = [forth(low) - margin, forth(high) + margin];
  return {
    span: isLog ? 0 : last - first,
    pixel: (value) => from + ((forth(value) - first) / (last - first)) * (to - from),
    value: (pixel) => back(first + ((pixel - from) / (to - from)) * (last - first)),
    ticks(most, isWhole) {
      const rough = Math.max((last - first) / most, isLog || isWhole ? 1 : 0);
      const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((s) => s >= rough);
      const start = Math.ceil(first / step);
      return Array.from({ length: Math.floor(last / step) - start + 1 }, (_, place) => back((start + place) * step));
    },
  };
}

// The values and texts of an axis's marks.
function marks(column, axis, most) {
  if (!column.labels) {
    return axis.ticks(most, column.isWhole).map((value) => [value, formatted(value, 4, axis.span)]);
  }
  const stride = Math.ceil(column.labels.length / (2 * most));
  return column.labels.map((label, code) => [code, shortened(label, 10)]).filter(([code]) => code % stride === 0);
}

// Empties the holder, and gives it a canvas for the many marks under an SVG for the few.
function layers(holder, width, height, description) {
  const ratio = devicePixelRatio;
  const canvas = html("canvas", { width: width * ratio, height: height * ratio, style: `width:${width}px` });
  const picture = svg("svg", { width, height, role: "img", "aria-label": description });
  holder.replaceChildren(canvas, picture);
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  return { pen, picture };
}

// A grid with labelled axes. `across` and `up` each have a title and a range, and may have labels.
function chart(holder, height, across, up) {
  const width = holder.clientWidth;
  const { pen, picture } = layers(holder, width, height, `${up.title} against ${across.title}`);
  const box = { right: width - 16, top: 30, bottom: height - 44 };
  const y = scale(up.range, box.bottom, box.top, 0.06);
  const rows = marks(up, y, height / 55);
  box.left = 14 + 7.5 * Math.max(2, ...rows.map(([, text]) => text.length));
  const x = scale(across.range, box.left, box.right, 0.04);
  pen.fillStyle = themed("rule");
  for (const [value, text] of rows) {
    pen.fillRect(box.left, Math.round(y.pixel(value)), box.right - box.left, 1);
    picture.append(svg("text", { x: box.left - 6, y: y.pixel(value) + 4, "text-anchor": "end" }, text));
  }
  const longest = Math.max(...marks(across, x, 5).map(([, text]) => text.length), 6);
  for (const [value, text] of marks(across, x, Math.max(2, (box.right - box.left) / (longest * 8 + 12)))) {
    pen.fillRect(Math.round(x.pixel(value)), box.top, 1, box.bottom - box.top);
    picture.append(svg("text", { x: x.pixel(value), y: box.bottom + 17, "text-anchor": "middle" }, text));
  }
  const title = (axis) => shortened(axis.title, Math.floor(width / 10)) + (axis.range.isLog ? " (log)" : "");
  picture.append(
    svg("text", { class: "title", x: 0, y: 18 }, title(up)),
    svg("text", { class: "title", x: box.right, y: height - 6, "text-anchor": "end" }, title(across)),
  );
  return { pen, picture, box, x, y };
}

function pointer(event, holder) {
  const corner = holder.getBoundingClientRect();
  return [event.clientX - corner.left, event.clientY - corner.top];
}

// Tells clicks, drags and hovering apart. It listens on the holder, which outlives each drawing.
function track(holder, { hover, click, drag }) {
  let start = null;
  let isDragging = false;
  holder.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    [start, isDragging] = [pointer(event, holder), false];
    holder.setPointerCapture(event.pointerId);
  });
  holder.addEventListener("pointermove", (event) => {
    const at = pointer(event, holder);
    isDragging ||= Boolean(start && drag) && Math.hypot(at[0] - start[0], at[1] - start[1]) > 6;
    if (isDragging) drag(start, at, false);
    hover(isDragging ? null : at, event);
  });
  holder.addEventListener("pointerup", (event) => {
    if (isDragging) drag(start, pointer(event, holder), true);
    else if (start) click?.(pointer(event, holder));
    [start, isDragging] = [null, false];
  });
  holder.addEventListener("pointercancel", () => {
    if (isDragging) drag(start, null, true);
    [start, isDragging] = [null, false];
  });
  holder.addEventListener("pointerleave", () => hover(null));
}

// The candidate at the least distance, if that is within reach.
function nearest(candidates, distance, reach) {
  let best = null;
  for (const candidate of candidates) {
    const length = distance(candidate);
    if (length < reach) [best, reach] = [candidate, length];
  }
  return best;
}

const valueList = (pairs) =>
  html("dl", { class: "values" }, ...pairs.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

function showTip(event, heading, pairs) {
  const tip = byId("tip");
  tip.hidden = !event;
  if (!event) return;
  tip.replaceChildren(html("b", {}, heading), valueList(pairs));
  tip.style.left = tip.style.top = "0";
  const beside = (at, size, room) => `${Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
  tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
}
