// Draws the map from the data of _map.py.
"use strict";

const { points, members, classes, labelled, measures, shades, rings, caption } = DATA;
const rows = [...points.id.keys()];
const classOf = (row) => classes[members.class[row]];
const listed = new Set(rows.map(classOf));
const ordered = [...listed].sort((a, b) => natural(a.parent, b.parent) || natural(a.name, b.name));

const AGREEMENTS = [
  { name: "the call agrees", colour: "#56B4E9", outline: "M-.4,-.4H.4V.4H-.4Z" },
  { name: "the call contradicts the label", colour: "#D55E00", outline: "M0,-.6L.6,.5H-.6Z" },
];
for (const item of [...classes, ...AGREEMENTS]) item.path = new Path2D(item.outline);

const WHOLE = { x: 0, y: 0, zoom: 1 }; // the point at the centre; the rim has radius 1
const MOST_MATCHES = 6, MOST_IN_LEGEND = 120, MOST_IN_MOTION = 5000;
const state = { view: WHOLE, selected: new Set(listed), onlyWrong: false, colouring: "class", shown: rows, marked: -1, hovered: -1 };

// Drawing

/** The conversions between the disk's coordinates and the pixels of a rectangle. */
function frame(width, height, view) {
  const scale = 0.485 * Math.min(width, height) * view.zoom;
  const left = width / 2 - scale * view.x, top = height / 2 + scale * view.y;
  return { width, height, scale, left, top, x: (row) => left + scale * points.x[row], y: (row) => top - scale * points.y[row] };
}

const screenFrame = () => frame(element("stage").clientWidth, element("stage").clientHeight, state.view);

/** The canvas's context, cleared, with `density` pixels to a unit. */
function blank(canvas, width, height, density) {
  Object.assign(canvas, { width: Math.ceil(width * density), height: Math.ceil(height * density) });
  const context = canvas.getContext("2d");
  context.scale(density, density);
  return context;
}

function circle(context, x, y, radius, colour, width = 1) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.stroke();
}

function write(context, text, x, y, size, textAlign = "left") {
  Object.assign(context, { font: `${size}px sans-serif`, fillStyle: "#222", textBaseline: "middle", textAlign });
  context.fillText(text, x, y);
}

function mark(context, item, colour, x, y, size) {
  context.save();
  context.transform(size, 0, 0, size, x, y);
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: 0.18 });
  item.hollow ? context.stroke(item.path) : context.fill(item.path);
  context.restore();
}

/** The class, or the kind of agreement, whose shape and colour the point has. */
const itemOf = (row) => (state.colouring === "wrong" ? AGREEMENTS[points.wrong[row]] : classes[(members[state.colouring] ?? members.class)[row]]);
const measure = () => measures[state.colouring];

function colourOf(row) {
  if (!measure()) return itemOf(row).colour;
  const [low, high] = measure().range;
  return shades[Math.round((shades.length - 1) * clamp((points[state.colouring][row] - low) / (high - low || 1), 0, 1))];
}

const legendColour = (item) => (state.colouring === "class" ? item.colour : "#666");
const visible = ({ width, height, x, y }) => state.shown.filter((row) => x(row) >= 0 && x(row) < width && y(row) >= 0 && y(row) < height);

/** The items of the shown points, each with their number. */
function tally() {
  const counts = new Map();
  for (const row of state.shown) counts.set(itemOf(row), (counts.get(itemOf(row)) ?? 0) + 1);
  return [...counts].sort(([a], [b]) => natural(a.name, b.name));
}

/** Where thousands of points cover each other, only the first is drawn. So the time depends on the area, not on their number. */
function drawDisk(context, place, most = Infinity) {
  const { width, height, scale, left, top, x, y } = place, inside = visible(place);
  circle(context, left, top, scale, "black");
  for (const [, radius] of rings) circle(context, left, top, scale * radius, "#ccc");
  const size = clamp((0.5 * Math.min(width, height)) / Math.sqrt(inside.length), 4, 9);
  const cell = size / 2, columns = Math.ceil(width / cell), taken = new Uint8Array(columns * Math.ceil(height / cell));
  context.globalAlpha = 0.85;
  const step = Math.max(1, Math.ceil(inside.length / most));
  const sample = inside.filter((_, at) => at % step === 0), isOnTop = (row) => state.colouring === "wrong" && points.wrong[row];
  for (const row of [...sample.filter((row) => !isOnTop(row)), ...sample.filter(isOnTop)]) {
    const at = Math.floor(y(row) / cell) * columns + Math.floor(x(row) / cell);
    if (!taken[at] || inside.length <= MOST_IN_MOTION || isOnTop(row)) mark(context, itemOf(row), colourOf(row), x(row), y(row), size);
    taken[at] = 1;
  }
  context.globalAlpha = 1;
  for (const [distance, radius] of rings) {
    Object.assign(context, { font: "14px sans-serif", strokeStyle: "white", lineWidth: 5, lineJoin: "round", textAlign: "center", textBaseline: "middle" });
    context.strokeText(distance, left, top + scale * radius - 8);
    write(context, distance, left, top + scale * radius - 8, 14, "center");
  }
}

function drawRing(context, { x, y }, row, colour) {
  if (row < 0) return;
  circle(context, x(row), y(row), 10, "white", 7);
  circle(context, x(row), y(row), 10, colour, 3);
  mark(context, itemOf(row), colourOf(row), x(row), y(row), 9);
}

function drawScale(context, x, y) {
  const width = 220, step = width / shades.length;
  shades.forEach((shade, at) => {
    context.fillStyle = shade;
    context.fillRect(x + at * step, y, Math.min(step + 1, width - at * step), 14);
  });
  const [low, high] = measure().range.map((end) => end.toLocaleString("en", { maximumSignificantDigits: 3 }));
  write(context, `≤ ${low}`, x, y + 24, 13);
  write(context, `≥ ${high}`, x + width, y + 24, 13, "right");
}

function drawMarks() {
  const place = screenFrame(), context = blank(element("marks"), place.width, place.height, devicePixelRatio);
  drawRing(context, place, state.hovered, "#555");
  drawRing(context, place, state.marked, "#D00000");
}

/** Draw at the next frame. With `most`, a sample of that many points comes first, and the rest once the view is at rest. */
let pendingFrame, pendingRest;
function redraw(most) {
  cancelAnimationFrame(pendingFrame);
  clearTimeout(pendingRest);
  pendingFrame = requestAnimationFrame(() => {
    const place = screenFrame();
    drawDisk(blank(element("disk"), place.width, place.height, devicePixelRatio), place, most);
    drawMarks();
    if (state.shown.length > most) pendingRest = setTimeout(() => redraw(), 200);
  });
}

/** The whole disk with its title, caption and legend, as filtered and coloured, whatever the zoom and the selected point. */
function picture() {
  const side = 900, margin = 50, lineHeight = 20, perColumn = 40, canvas = document.createElement("canvas");
  const present = tally(), largest = new Set(present.toSorted((a, b) => b[1] - a[1]).slice(0, MOST_IN_LEGEND));
  const entries = present.filter((entry) => largest.has(entry)).map(([item]) => item);
  const title = document.title + (state.onlyWrong ? ", wrong calls only" : "");
  const unlisted = present.length - entries.length;
  const notes = [...caption, element("shown").textContent + (unlisted ? ` The legend omits the ${count(unlisted)} smallest classes.` : "")];
  const ruler = canvas.getContext("2d");
  const widest = (texts, size) => {
    ruler.font = `${size}px sans-serif`;
    return Math.max(0, ...texts.map((text) => ruler.measureText(text).width));
  };
  const columnWidth = widest(entries.map((item) => item.name), 13) + 40;
  const legendWidth = Math.max(columnWidth * Math.ceil(entries.length / perColumn), measure() ? 240 : 0);
  const width = Math.max(side + legendWidth, widest([title], 18)) + 40, height = side + margin + lineHeight * (notes.length + 1);

  const context = blank(canvas, width, height, 2), place = frame(side, side, WHOLE);
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  write(context, title, 20, margin / 2, 18);
  context.translate(10, margin);
  drawDisk(context, place);
  notes.forEach((note, at) => write(context, note, 10, side + lineHeight * (at + 0.5), 13));
  context.translate(side + 10, 20);
  if (measure()) {
    write(context, measure().title, 0, 0, 13);
    drawScale(context, 0, 12);
    context.translate(0, 70);
  }
  entries.forEach((item, at) => {
    const x = columnWidth * Math.floor(at / perColumn), y = lineHeight * (at % perColumn);
    mark(context, item, measure() ? legendColour(item) : item.colour, x + 6, y, 10);
    write(context, item.name, x + 18, y, 13);
  });
  return canvas;
}

// The selection and the legend

function paint(svg, item, colour) {
  svg.firstChild.setAttribute("d", item.outline);
  svg.style.cssText = item.hollow ? `fill: none; stroke: ${colour}` : `fill: ${colour}`;
  return svg;
}

/** A line of the legend, for the classes `members`. It shows the mark of the first. */
function legendEntry(name, members, kind) {
  const line = element("entry").content.firstElementChild.cloneNode(true);
  const [box, svg, button, number] = line.children;
  line.className = kind;
  button.textContent = button.title = box.ariaLabel = name;
  svg.toggleAttribute("hidden", kind === "parent");
  box.onchange = () => {
    for (const item of members) box.checked ? state.selected.add(item) : state.selected.delete(item);
    update();
  };
  button.onclick = () => {
    const alone = box.checked && state.selected.size === members.length;
    update({ selected: new Set(alone ? listed : members) });
  };
  element("legend").append(line);
  return function refresh() {
    const [item] = members, chosen = members.filter((member) => state.selected.has(member)).length;
    Object.assign(box, { checked: chosen === members.length, indeterminate: chosen % members.length > 0 });
    paint(svg, item, legendColour(item));
    const total = members.reduce((sum, member) => sum + member.count, 0);
    number.textContent = kind === "child" && members.length > 1 ? `${count(item.count)} + ${count(total - item.count)}` : count(total);
  };
}

const legend = [...new Set(ordered.map((item) => item.parent))].flatMap((parent) => {
  const own = ordered.filter((item) => item.parent === parent);
  const entry = (item) => {
    if (item.name === parent) return legendEntry(`${parent}, no subclass`, [item], "child");
    return legendEntry(item.name, [...new Set([item, ...item.within.map((at) => classes[at])])].filter((member) => listed.has(member)), "child");
  };
  return own.length === 1 ? legendEntry(own[0].name, own, "alone") : [legendEntry(parent, own, "parent"), ...own.map(entry)];
});

/** The key to a colouring by other labels than those of the legend. */
function refreshKey() {
  const isNeeded = state.colouring !== "class" && !measure(), svg = element("entry").content.querySelector("svg");
  const entries = isNeeded ? tally().sort((a, b) => b[1] - a[1]).slice(0, MOST_IN_LEGEND) : [];
  element("key").replaceChildren(...entries.map(([item, n]) => html("span", {}, paint(svg.cloneNode(true), item, item.colour), `${item.name} (${count(n)})`)));
  element("key").hidden = !isNeeded;
}

/** Change what is shown, or how it is coloured. All else stays as it is. */
function update(change = {}) {
  Object.assign(state, change);
  const eligible = state.onlyWrong ? rows.filter((row) => points.wrong[row]) : rows;
  for (const item of classes) item.count = 0;
  for (const row of eligible) classOf(row).count++;
  state.shown = eligible.filter((row) => state.selected.has(classOf(row)));
  for (const refresh of legend) refresh();
  element("shown").textContent = `${count(state.shown.length)} of ${count(rows.length)} records are shown.`;
  element("wrong-count").textContent = `Only the wrong calls (${count(state.shown.filter((row) => points.wrong[row]).length)}).`;
  refreshKey();
  element("scale").hidden = !measure();
  if (measure()) drawScale(blank(element("scale"), 220, 32, 2), 0, 0);
  redraw();
}

// Single records

function describe(row) {
  const at = (column) => points[column][row];
  return [
    shorten(at("id"), 200),
    `called ${at("label")}${at("probability") === null ? "" : ` (${at("probability").toFixed(2)})`}`,
    ...(at("given") ? [`given as ${at("given")}${at("wrong") ? ": a wrong call" : ""}`] : []),
    `${count(at("length"))} bases, GC ${Math.round(100 * at("gc"))}%`,
    `${at("distance").toFixed(2)} from the centre`,
  ].join("\n");
}

/** The shown point that is nearest to the pointer, or -1 if none is near. */
function pointAt({ offsetX, offsetY }) {
  const { x, y } = screenFrame();
  let nearest = -1, least = 12 ** 2;
  for (const row of state.shown) {
    const gap = (x(row) - offsetX) ** 2 + (y(row) - offsetY) ** 2;
    if (gap < least) [nearest, least] = [row, gap];
  }
  return nearest;
}

function hover(row) {
  const tip = element("tip"), { width, height, x, y } = screenFrame();
  state.hovered = row;
  tip.hidden = row < 0;
  if (row >= 0) {
    tip.textContent = describe(row);
    tip.style.left = `${x(row) < width / 2 ? x(row) + 14 : x(row) - 14 - tip.offsetWidth}px`;
    tip.style.top = `${clamp(y(row), 0, height - tip.offsetHeight)}px`;
  }
  drawMarks();
}

/** Ring the record and show its call, even if its class is hidden. The view moves to it if it lies outside. */
function pin(row) {
  const { width, height, x, y } = screenFrame();
  state.marked = row;
  Object.assign(element("record"), { hidden: row < 0, textContent: row < 0 ? "" : describe(row) });
  element("clear").hidden = row < 0;
  const outside = row >= 0 && (clamp(x(row), 0, width) !== x(row) || clamp(y(row), 0, height) !== y(row));
  outside ? move({ x: points.x[row], y: points.y[row], zoom: state.view.zoom }) : drawMarks();
}

/** Pin the best of the records whose id contains the text, and offer the next ones. */
function search(text) {
  const wanted = text.trim().replace(/^>/, ""), ranks = points.id.map((id) => (wanted ? searchRank(id, wanted) : -1));
  const found = rows.filter((row) => ranks[row] >= 0).sort((a, b) => ranks[a] - ranks[b] || points.id[a].length - points.id[b].length);
  const offers = found.slice(0, MOST_MATCHES).map((row) => {
    return html("button", { onclick: () => pin(row) }, shorten(points.id[row], 60));
  });
  const verdict = found.length ? `${count(found.length)} ids match${found.length > offers.length ? ", such as" : ""}:` : "No id on this map matches.";
  element("matches").replaceChildren(verdict, ...offers);
  element("matches").hidden = !wanted || found.length === 1;
  pin(found[0] ?? -1);
}

// Zooming and moving

function move({ x, y, zoom }) {
  state.view = zoom > 1 ? { x: clamp(x, -1, 1), y: clamp(y, -1, 1), zoom } : WHOLE;
  hover(-1);
  redraw(MOST_IN_MOTION);
}

/** Zoom, so that the pixel at `offsetX` and `offsetY` from the top left, by default the centre, stays in place. */
function zoomBy(factor, { offsetX, offsetY } = {}) {
  const { width, height, scale } = screenFrame(), { x, y, zoom } = state.view;
  const next = Math.min(zoom * factor, 10_000), shift = (1 - zoom / next) / scale;
  move({ x: x + shift * ((offsetX ?? width / 2) - width / 2), y: y - shift * ((offsetY ?? height / 2) - height / 2), zoom: next });
}

/** Zoom in on the selected point or else, unless there are points enough around the centre, on the densest place in view. */
function zoomIn() {
  const place = screenFrame(), inside = visible(place), cells = new Map();
  for (const row of inside) {
    const cell = Math.floor((6 * place.x(row)) / place.width) + 6 * Math.floor((6 * place.y(row)) / place.height);
    cells.has(cell) ? cells.get(cell).push(row) : cells.set(cell, [row]);
  }
  const isCentral = (row) => Math.abs(place.x(row) / place.width - 0.5) < 0.2 && Math.abs(place.y(row) / place.height - 0.5) < 0.2;
  const [densest] = [...cells.values()].sort((a, b) => b.length - a.length);
  if (state.marked < 0 && (!densest || 2 * inside.filter(isCentral).length >= inside.length)) return zoomBy(2);
  const target = state.marked < 0 ? densest : [state.marked];
  const [x, y] = [points.x, points.y].map((values) => target.reduce((sum, row) => sum + values[row], 0) / target.length);
  move({ x, y, zoom: Math.min(2 * state.view.zoom, 10_000) });
}

const fingers = new Map(); // the last event of each pointer that is down
let press, pinnedBefore; // where the pointer went down, and whether it has moved since; and what a double click restores

/** The middle of the pointers, and how far apart they are. */
function grip() {
  const [a, b = a] = fingers.values();
  return { offsetX: (a.offsetX + b.offsetX) / 2, offsetY: (a.offsetY + b.offsetY) / 2, span: Math.hypot(a.offsetX - b.offsetX, a.offsetY - b.offsetY) };
}

const placeOf = ({ offsetX, offsetY }) => ({ offsetX, offsetY });
const release = (event) => fingers.delete(event.pointerId);
const pointerEvents = {
  wheel(event) {
    if (event.deltaY > 0 && state.view === WHOLE) return; // and the page scrolls
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -120, 120) / 400), event);
  },
  pointerdown(event) {
    event.target.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, placeOf(event));
    press = { ...placeOf(event), dragged: fingers.size > 1 };
  },
  pointermove(event) {
    if (!fingers.has(event.pointerId)) return hover(pointAt(event));
    press.dragged ||= Math.hypot(event.offsetX - press.offsetX, event.offsetY - press.offsetY) > 3;
    if (!press.dragged) return;
    const before = grip(), after = (fingers.set(event.pointerId, placeOf(event)), grip());
    if (before.span) zoomBy(after.span / before.span, before);
    const { scale } = screenFrame(), { x, y, zoom } = state.view;
    move({ x: x - (after.offsetX - before.offsetX) / scale, y: y + (after.offsetY - before.offsetY) / scale, zoom });
  },
  pointerup: release,
  pointercancel: release,
  keydown(event) {
    const { x, y, zoom } = state.view, step = 0.2 / zoom, by = (right, up) => () => move({ x: x + right * step, y: y + up * step, zoom });
    const keys = { "+": zoomIn, "=": zoomIn, "-": () => zoomBy(0.5), ArrowLeft: by(-1, 0), ArrowRight: by(1, 0), ArrowUp: by(0, 1), ArrowDown: by(0, -1) };
    if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  },
  pointerleave: () => hover(-1),
  click(event) {
    if (event.detail === 1) pinnedBefore = state.marked;
    if (!press.dragged) pin(pointAt(event));
  },
  dblclick() {
    move(WHOLE);
    pin(pinnedBefore);
  },
};

// The controls

for (const [name, handler] of Object.entries(pointerEvents)) element("marks").addEventListener(name, handler, { passive: false });
element("zoom-in").onclick = zoomIn;
element("clear").onclick = () => pin(-1);
addEventListener("keydown", (event) => event.key === "Escape" && pin(-1));
element("zoom-out").onclick = () => zoomBy(0.5);
element("zoom-reset").onclick = () => move(WHOLE);
element("search").oninput = (event) => search(event.target.value);
const byLabels = labelled ? { given: "given label", called: "called label", wrong: "their disagreement" } : {};
element("colour").append(...Object.entries(byLabels).map(([value, text]) => new Option(text, value)));
element("colour").append(...Object.entries(measures).map(([column, { title }]) => new Option(title, column)));
element("colour").onchange = (event) => update({ colouring: event.target.value });
element("wrong").onchange = (event) => update({ onlyWrong: event.target.checked });
element("all").onclick = () => update({ selected: new Set(listed) });
element("picture").onclick = () => picture().toBlob((blob) => download("map.png", blob));

function downloadRecords(name, chosen) {
  const columns = ["id", "given", "label", "probability", "length", "gc"];
  downloadTable(name, [columns, ...chosen.map((row) => columns.map((column) => points[column][row]))]);
}
element("records").onclick = () => downloadRecords("records.csv", state.shown);
element("errors").querySelector("a").onclick = () => (downloadRecords("wrong-calls.csv", state.shown.filter((row) => points.wrong[row])), false);

element("errors").hidden = !labelled;
element("caption").textContent = `${caption.join(" ")} Scroll or pinch to zoom, then drag to move. Click a point to keep its details.`;
new ResizeObserver(() => redraw(MOST_IN_MOTION)).observe(element("stage"));
update();
