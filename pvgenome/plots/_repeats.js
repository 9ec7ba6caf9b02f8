// Fills the annotation's report from the data of _repeats.py.
"use strict";

const { colours, size, classes, landscape, ages, density, contigs, families } = DATA;
const percent = (value) => `${rounded(value)}%`;
const orderOf = (name) => name.split("/")[0];
const keyed = (names) => names.map((name) => ({ name, colour: colours[name] }));
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** A histogram that is stacked by order or by superfamily, as the reader chooses. `values` has a row for each class. */
function histogram(id, { step, values }, factor, options) {
  const edges = Array.from({ length: Object.values(values)[0].length + 1 }, (_, at) => Number((at * step).toPrecision(12)));
  const barName = (_, bar) => ({ text: options.x.range(edges[bar], edges[bar + 1]), cells: edges.slice(bar, bar + 2) });
  function draw() {
    const group = choice.value === "order" ? orderOf : (name) => name, names = [...new Set(Object.keys(values).map(group))];
    const rowsOf = (name) => Object.keys(values).filter((own) => group(own) === name).map((own) => values[own]);
    const sums = names.map((name) => edges.slice(1).map((_, bar) => factor * sum(rowsOf(name).map((row) => row[bar]))));
    element(id).lastChild.replaceWith(stackedBars({ name: id, series: keyed(names), panels: [{ edges, values: sums }], barName, ...options }));
  }
  const choice = html("select", { onchange: draw }, new Option("order"), new Option("superfamily"));
  element(id).append(html("label", { className: "tools" }, "Stack by", choice), "");
  draw();
}

function drawClasses() {
  const names = Object.keys(classes), orders = [...new Set(names.map(orderOf))];
  const values = names.map((name) => orders.map((order) => (orderOf(name) === order ? (100 * classes[name]) / size : 0)));
  const panels = [{ edges: [...orders.keys(), orders.length], span: Math.max(orders.length, 6), values }];
  const barName = (_, bar) => ({ text: orders[bar], cells: [orders[bar]] });
  const [x, y] = [{ names: orders, columns: ["order"] }, { title: "% of the genome", value: percent, height: 180 }];
  element("classes").append(stackedBars({ name: "classes", series: keyed(names), panels, x, y, barName }));
}

function drawDensity() {
  const barName = ({ name, edges, holds }, bar) => ({
    text: holds ? holds[bar] : `${shorten(name, 60)}:${count(edges[bar] + 1)}-${count(edges[bar + 1])}`,
    cells: [holds ? holds[bar] : name, edges[bar], edges[bar + 1]],
  });
  const x = { title: "position", format: bases, columns: ["contig", "start", "end"] }, y = { title: "% of the window", value: percent };
  element("density").append(stackedBars({ name: "density", series: keyed(density.orders), panels: density.panels, x, y, barName }));
  const percents = contigs.masked.map((masked, at) => Number(((100 * masked) / contigs.length[at]).toPrecision(4)));
  const columns = [{ title: "contig", values: contigs.name }, { title: "length", values: contigs.length }, { title: "bases in repeats", values: contigs.masked }];
  element("contigs").append(longTable({ name: "contigs", columns: [...columns, { title: "% repeats", values: percents, format: rounded }] }));
}

/** Each fragment of a family as a line, by its place in the consensus and its divergence, above the family's structure. */
function copiesChart(row, name) {
  const length = families.length[row], flat = families.fragments[row], marks = families.marks[row];
  const fragments = Array.from({ length: flat.length / 3 }, (_, at) => [flat[3 * at], flat[3 * at + 1], flat[3 * at + 2] / 10]);
  function draw(width) {
    const box = { left: LEFT, right: width - RIGHT, top: 8, bottom: 188 }, spots = [];
    const { parts, toX, toY } = axes(box, { top: length, format: bases }, { top: Math.max(largest(fragments.map((own) => own[2])), 2) });
    for (const [start, end, divergence] of fragments.toSorted((a, b) => a[1] - a[0] - (b[1] - b[0]))) {
      const isWhole = end - start >= 0.9 * length, stroke = isWhole ? "#D55E00" : "#0072B2", [left, right, y] = [toX(start), toX(end), toY(divergence)];
      parts.push(svg("line", { x1: left, x2: right, y1: y, y2: y, stroke, "stroke-width": isWhole ? 2.5 : 1.5, opacity: 0.65, class: "copy" }));
      spots.push({ left, right, top: y - 1, bottom: y + 1, text: () => `${count(start + 1)}-${count(end)}\n${divergence}% divergence` });
    }
    marks.forEach(([kind, start, end, isRepeat], at) => {
      const [left, right, top] = [toX(start), toX(end), isRepeat ? 216 : 236 + 18 * (at % 2)];
      parts.push(svg("rect", { x: left, y: top, width: right - left, height: 15, fill: isRepeat ? "#DDCC77" : "#9FD8C8" }));
      parts.push(label(kind, clamp((left + right) / 2, LEFT + 12, width - 26), top + 12, "middle"));
      spots.push({ left, right, top, bottom: top + 15, text: () => `${kind}\n${count(start + 1)}-${count(end)}` });
    });
    const height = marks.length ? 292 : 226;
    return { parts: [...parts, verticalTitle("divergence (%)", 98), label("position in the consensus", (LEFT + width) / 2, height - 4, "middle")], spots, height };
  }
  const rows = [...fragments.map(([start, end, divergence]) => ["copy", start + 1, end, divergence]), ...marks.map(([kind, start, end]) => [kind, start + 1, end, null])];
  return chart({ name: `${name}-copies`, draw, description: "Copies by position and divergence", table: [["feature", "start", "end", "divergence"], ...rows] });
}

function openFamily(row) {
  const at = (column) => families[column][row], name = at("family").replace(/[^\w.-]+/g, "_"), coverage = at("coverage");
  const facts = [
    { library: "It is from your library.", built: "It is a consensus of its copies.", "one copy": "It is one copy, as there were too few for a consensus." }[at("source")],
    `Terminal repeats: ${at("terminal_repeats") || "none"}.`,
    `Target-site duplication: ${at("target_site_duplication") ? `${at("target_site_duplication").length} bases, ${at("target_site_duplication")}` : "none found"}.`,
    `Domains: ${at("domains") || "none"}.`,
  ];
  if (!at("copies")) return [html("p", {}, `${facts.join(" ")} It has no copy in this genome.`)];
  const edges = [...coverage.keys(), coverage.length].map((bin) => Math.floor((bin * at("length")) / coverage.length));
  const barName = (_, bar) => ({ text: `${count(edges[bar] + 1)}-${count(edges[bar + 1])}`, cells: [edges[bar] + 1, edges[bar + 1]] });
  const [x, y] = [{ title: "position in the consensus", format: bases, columns: ["start", "end"] }, { title: "coverage", value: (n) => `${count(n)} copies`, height: 120 }];
  const drawn = at("fragments").length / 3, part = drawn < at("fragment_count") ? `A random ${count(drawn)} of its ${count(at("fragment_count"))}` : `Its ${count(drawn)}`;
  return [
    html("p", {}, facts.join(" ")),
    stackedBars({ name: `${name}-coverage`, series: [{ name: "", colour: colours[at("class")] }], panels: [{ edges, values: [coverage] }], x, y, barName }),
    html("p", {}, `${part} aligned fragments, in orange if they span 90% of it:`),
    copiesChart(row, name),
  ];
}

function listFamilies() {
  const titles = { family: "family", class: "class", evidence: "evidence", length: "length", copies: "copies", full_length_copies: "full-length", bases: "bases", divergence: "divergence (%)", domain_names: "domains" };
  const columns = Object.entries(titles).map(([key, title]) => ({ title, values: families[key], colours: key === "class" && colours }));
  columns.find((column) => column.values === families.divergence).format = (value) => value.toFixed(1);
  element("families").append(longTable({ name: "families", columns, open: openFamily }));
}

if (Object.keys(classes).length) drawClasses();
if (density) drawDensity();
if (families) listFamilies();
if (landscape) {
  const x = { title: "Kimura divergence from the consensus (%)", columns: ["divergence from", "to"], range: (from, to) => `${from} to ${to}% divergence` };
  histogram("landscape", landscape, 100 / size, { x, y: { title: "% of the genome", value: percent } });
}
if (ages) {
  const x = { title: "age (million years)", columns: ["million years from", "to"], range: (from, to) => `${from} to ${to} million years` };
  histogram("ages", ages, 1, { x, y: { title: "intact LTR elements", value: count, height: 180 } });
}
