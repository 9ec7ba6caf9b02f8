// Draws the map from the data of _map.py. Users' text reaches the page only as text, never as HTML.
"use strict";

const element = (id) => document.getElementById(id);
const { points, classes, labelled, measures, shades, rings, caption } = JSON.parse(element("data").textContent);
const rows = [...points.id.keys()];
const count = (n) => n.toLocaleString("en");
const shorten = (text, width) => (text.length > width ? `${text.slice(0, width / 2)}…${text.slice(1 - width / 2)}` : text);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const natural = new Intl.Collator("en", { numeric: true }).compare;
const ordered = classes.toSorted((a, b) => natural(a.parent, b.parent) || natural(a.name, b.name));
for (const item of classes) item.path = new Path2D(item.outline);

const WHOLE = { x: 0, y: 0, zoom: 1 }; // the point at the centre; the rim has radius 1
const MOST_MATCHES = 6, MOST_IN_LEGEND = 120, MOST_IN_MOTION = 5000;
const state = { view: WHOLE, selected: new Set(classes), onlyWrong: false, measure: "", shown: rows, marked: -1, hovered: -1 };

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

function colourOf(row) {
  if (!state.measure) return classes[points.member[row]].colour;
  const [low, high] = measures[state.measure].range;
  return shades[Math.round((shades.length - 1) * clamp((points[state.measure][row] - low) / (high - low || 1), 0, 1))];
}

const legendColour = (item) => (state.measure ? "#666" : item.colour);

/** Of points that would cover each other, only the first is drawn. So the time depends on the area, not on their number. */
function drawDisk(context, { width, height, scale, left, top, x, y }, most = Infinity) {
  circle(context, left, top, scale, "black");
  for (const [, radius] of rings) circle(context, left, top, scale * radius, "#ccc");
  const inside = state.shown.filter((row) => x(row) >= 0 && x(row) < width && y(row) >= 0 && y(row) < height);
  const size = clamp((0.5 * Math.min(width, height)) / Math.sqrt(inside.length), 4, 9);
  const cell = size / 2, columns = Math.ceil(width / cell), taken = new Uint8Array(columns * Math.ceil(height / cell));
  context.globalAlpha = 0.85;
  const step = Math.max(1, Math.ceil(inside.length / most));
  for (const row of inside.filter((_, at) => at % step === 0)) {
    const at = Math.floor(y(row) / cell) * columns + Math.floor(x(row) / cell);
    if (!taken[at]) mark(context, classes[points.member[row]], colourOf(row), x(row), y(row), size);
    taken[at] = 1;
  }
  context.globalAlpha = 1;
  for (const [distance, radius] of rings) write(context, distance, left, top + scale * radius - 7, 12, "center");
}

function drawRing(context, { x, y }, row, colour) {
  if (row < 0) return;
  circle(context, x(row), y(row), 10, "white", 7);
  circle(context, x(row), y(row), 10, colour, 3);
  mark(context, classes[points.member[row]], colourOf(row), x(row), y(row), 9);
}

function drawScale(context, x, y) {
  const width = 220, step = width / shades.length;
  shades.forEach((shade, at) => {
    context.fillStyle = shade;
    context.fillRect(x + at * step, y, Math.min(step + 1, width - at * step), 14);
  });
  const [low, high] = measures[state.measure].range.map((end) => end.toLocaleString("en", { maximumSignificantDigits: 3 }));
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

/** The whole disk with its title, caption and legend, as selected and coloured, whatever the zoom. */
function picture() {
  const side = 900, margin = 50, lineHeight = 20, perColumn = 40, canvas = document.createElement("canvas");
  const present = ordered.filter((item) => state.selected.has(item) && item.count);
  const largest = new Set(present.toSorted((a, b) => b.count - a.count).slice(0, MOST_IN_LEGEND));
  const entries = present.filter((item) => largest.has(item));
  const title = document.title + (state.onlyWrong ? ", wrong calls only" : "");
  const unlisted = present.length - entries.length;
  const notes = [...caption, element("shown").textContent + (unlisted ? ` The legend omits the ${count(unlisted)} smallest classes.` : "")];
  const ruler = canvas.getContext("2d");
  const widest = (texts, size) => {
    ruler.font = `${size}px sans-serif`;
    return Math.max(0, ...texts.map((text) => ruler.measureText(text).width));
  };
  const columnWidth = widest(entries.map((item) => item.name), 13) + 40;
  const legendWidth = Math.max(columnWidth * Math.ceil(entries.length / perColumn), state.measure ? 240 : 0);
  const width = Math.max(side + legendWidth, widest([title], 18)) + 40, height = side + margin + lineHeight * (notes.length + 1);

  const context = blank(canvas, width, height, 2), place = frame(side, side, WHOLE);
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  write(context, title, 20, margin / 2, 18);
  context.translate(10, margin);
  drawDisk(context, place);
  drawRing(context, place, state.marked, "#D00000");
  notes.forEach((note, at) => write(context, note, 10, side + lineHeight * (at + 0.5), 13));
  context.translate(side + 10, 20);
  if (state.measure) {
    write(context, measures[state.measure].title, 0, 0, 13);
    drawScale(context, 0, 12);
    context.translate(0, 70);
  }
  entries.forEach((item, at) => {
    const x = columnWidth * Math.floor(at / perColumn), y = lineHeight * (at % perColumn);
    mark(context, item, legendColour(item), x + 6, y, 10);
    write(context, item.name, x + 18, y, 13);
  });
  return canvas;
}

// The selection and the legend

/** A line of the legend, for one class or for all those under a parent. */
function legendEntry(name, members, kind) {
  const line = element("entry").content.firstElementChild.cloneNode(true);
  const [box, svg, button, number] = line.children;
  line.className = kind;
  button.textContent = box.ariaLabel = name;
  svg.toggleAttribute("hidden", kind === "parent");
  box.onchange = () => {
    for (const item of members) box.checked ? state.selected.add(item) : state.selected.delete(item);
    update();
  };
  button.onclick = () => {
    const alone = box.checked && state.selected.size === members.length;
    update({ selected: new Set(alone ? classes : members) });
  };
  element("legend").append(line);
  return function refresh() {
    const [item] = members, chosen = members.filter((member) => state.selected.has(member)).length;
    Object.assign(box, { checked: chosen === members.length, indeterminate: chosen % members.length > 0 });
    svg.firstChild.setAttribute("d", item.outline);
    svg.style.cssText = item.hollow ? `fill: none; stroke: ${legendColour(item)}` : `fill: ${legendColour(item)}`;
    number.textContent = count(members.reduce((sum, member) => sum + member.count, 0));
  };
}

const legend = [...new Set(ordered.map((item) => item.parent))].flatMap((parent) => {
  const members = ordered.filter((item) => item.parent === parent);
  if (members.length === 1) return legendEntry(members[0].name, members, "alone");
  return [legendEntry(parent, members, "parent"), ...members.map((item) => legendEntry(item.name, [item], "child"))];
});

/** Change what is shown, or how it is coloured. All else stays as it is. */
function update(change = {}) {
  Object.assign(state, change);
  const eligible = state.onlyWrong ? rows.filter((row) => points.wrong[row]) : rows;
  for (const item of classes) item.count = 0;
  for (const row of eligible) classes[points.member[row]].count++;
  state.shown = eligible.filter((row) => state.selected.has(classes[points.member[row]]));
  for (const refresh of legend) refresh();
  element("shown").textContent = `${count(state.shown.length)} of ${count(rows.length)} records are shown.`;
  element("scale").hidden = !state.measure;
  if (state.measure) drawScale(blank(element("scale"), 220, 32, 2), 0, 0);
  redraw();
}

// Single records

function describe(row) {
  const at = (column) => points[column][row];
  return [
    shorten(at("id"), 200),
    `called ${at("label")} (${at("probability").toFixed(2)})`,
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
  const outside = row >= 0 && (clamp(x(row), 0, width) !== x(row) || clamp(y(row), 0, height) !== y(row));
  outside ? move({ x: points.x[row], y: points.y[row], zoom: state.view.zoom }) : drawMarks();
}

/** Pin the best of the records whose id contains the text, and offer the next ones. The shortest id is the best. */
function search(text) {
  const wanted = text.trim().replace(/^>/, ""), lower = wanted.toLowerCase();
  const found = wanted ? rows.filter((row) => points.id[row].toLowerCase().includes(lower)) : [];
  const rank = (row) => (points.id[row] === wanted ? 0 : points.id[row].length);
  found.sort((a, b) => rank(a) - rank(b));
  const offers = found.slice(0, MOST_MATCHES).map((row) => {
    return Object.assign(document.createElement("button"), { textContent: shorten(points.id[row], 60), onclick: () => pin(row) });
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

let press, pinnedBefore; // where the pointer went down, with the view at that time; and what a double click restores
const dragged = (event) => Math.hypot(event.clientX - press.x, event.clientY - press.y) > 3;
const pointerEvents = {
  wheel(event) {
    if (event.deltaY > 0 && state.view === WHOLE) return; // and the page scrolls
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -120, 120) / 400), event);
  },
  pointerdown(event) {
    event.target.setPointerCapture(event.pointerId);
    press = { x: event.clientX, y: event.clientY, view: state.view };
  },
  pointermove(event) {
    if (!event.target.hasPointerCapture(event.pointerId)) return hover(pointAt(event));
    const { scale } = screenFrame(), { x, y, zoom } = press.view;
    if (dragged(event)) move({ x: x - (event.clientX - press.x) / scale, y: y + (event.clientY - press.y) / scale, zoom });
  },
  pointerleave: () => hover(-1),
  click(event) {
    if (event.detail === 1) pinnedBefore = state.marked;
    if (!dragged(event) && pointAt(event) >= 0) pin(pointAt(event));
  },
  dblclick() {
    move(WHOLE);
    pin(pinnedBefore);
  },
};

// The controls

for (const [name, handler] of Object.entries(pointerEvents)) element("marks").addEventListener(name, handler, { passive: false });
element("zoom-in").onclick = () => zoomBy(2);
element("zoom-out").onclick = () => zoomBy(0.5);
element("zoom-reset").onclick = () => move(WHOLE);
element("search").oninput = (event) => search(event.target.value);
element("colour").append(...Object.entries(measures).map(([column, { title }]) => new Option(title, column)));
element("colour").onchange = (event) => update({ measure: event.target.value });
element("wrong").onchange = (event) => update({ onlyWrong: event.target.checked });
element("all").onclick = () => update({ selected: new Set(classes) });
element("picture").onclick = () =>
  picture().toBlob((blob) => Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: "map.png" }).click());

element("errors").hidden = !labelled;
element("wrong-count").textContent = `Only the wrong calls (${count(points.wrong.reduce((sum, flag) => sum + flag, 0))}).`;
element("caption").textContent = `${caption.join(" ")} Scroll to zoom, then drag to move. Click a point to keep its details.`;
new ResizeObserver(() => redraw(MOST_IN_MOTION)).observe(element("stage"));
update();
