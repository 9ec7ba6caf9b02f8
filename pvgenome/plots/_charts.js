// Charts as SVG. Each fits the window, tells its values to a pointer or the arrow keys, and saves as SVG and TSV.
"use strict";

const [LEFT, RIGHT, LINE] = [58, 14, 18]; // the margins, and the height of a line of text

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const label = (text, x, y, anchor = "start", more = {}) => svg("text", { x, y, "text-anchor": anchor, ...more }, text);
const rule = (x1, y1, x2, y2, stroke = "#555") => svg("line", { x1, y1, x2, y2, stroke });
const rounded = (value, digits = 3) => value.toLocaleString("en", { maximumSignificantDigits: digits });
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

function bases(n) {
  const [scale, unit] = [[1e9, "Gb"], [1e6, "Mb"], [1e3, "kb"], [1, "bp"]].find(([scale]) => n >= scale) ?? [];
  return scale ? `${rounded(n / scale, 4)} ${unit}` : "0";
}

/** Round numbers from 0, about `wanted` of them, of which the last is `top` or more. */
function ticks(top, wanted) {
  const power = 10 ** Math.floor(Math.log10((top || 1) / wanted)), step = power * [1, 2, 5, 10].find((k) => k * power * wanted >= (top || 1));
  return Array.from({ length: Math.ceil((top || 1) / step - 1e-9) + 1 }, (_, at) => at * step);
}

/** Axes in a box of the chart: their parts, and the conversions of values to pixels. `x` and `y` have `top` and `format`. */
function axes({ left, right, top, bottom }, x, y) {
  const steps = ticks(y.top, Math.min(Math.max((bottom - top) / 40, 2), y.value === count ? y.top : Infinity)), parts = [];
  const toX = (value) => left + ((right - left) * value) / x.top, toY = (value) => bottom - ((bottom - top) * value) / steps.at(-1);
  const end = toX(x.end ?? x.top);
  for (const step of steps) parts.push(rule(left, toY(step), end, toY(step), step ? "#ddd" : "#555"), label((y.format ?? rounded)(step), left - 5, toY(step) + 4, "end"));
  for (const step of x.names ? [] : ticks(x.top, (right - left) / 90).filter((step) => step <= (x.end ?? x.top))) {
    parts.push(rule(toX(step), bottom, toX(step), bottom + 4), label((x.format ?? rounded)(step), toX(step), bottom + 16, toX(step) > right - 20 ? "end" : "middle"));
  }
  return { parts, toX, toY };
}

const verticalTitle = (text, y) => label(text, 0, 0, "middle", { transform: `translate(12 ${y}) rotate(-90)` });

/** The keys, in lines that fit the width, and their height. */
function legend(series, width) {
  let [x, y] = [0, 0];
  const parts = series.flatMap(({ name, colour }) => {
    const text = shorten(name, 40), size = 30 + 7.2 * text.length;
    if (x && x + size > width) [x, y] = [0, y + LINE];
    x += size;
    return [svg("rect", { x: x - size, y: y + 2, width: 12, height: 12, fill: colour }), label(text, x - size + 16, y + 12)];
  });
  return { parts, height: series.length ? y + LINE + 10 : 8 };
}

/** Stacked bars. Each of the `panels` has `edges`, and `values` for each of the `series`. All have the same scales.
 * A panel may have a `title`, its own `span` of x, and a `name` for each bar. With `x.names`, those stand on the axis. */
function stackedBars({ name, series, panels, x, y, barName }) {
  const total = (panel, bar, upTo = series.length) => panel.values.slice(0, upTo).reduce((sum, values) => sum + values[bar], 0);
  const bars = (panel) => [...panel.values[0].keys()];
  const top = largest(panels.map((panel) => largest(bars(panel).map((bar) => total(panel, bar)))));
  const rows = panels.flatMap((panel) => bars(panel).map((bar) => [...barName(panel, bar).cells, ...panel.values.map((values) => values[bar])]));

  function draw(width) {
    const keys = legend(series.length > 1 || series[0].name ? series : [], width), parts = keys.parts, spots = [];
    const height = panels.length > 2 ? 80 : (y.height ?? 220);
    let bottom = keys.height;
    for (const panel of panels) {
      if (panel.title) parts.push(label(shorten(panel.title, Math.floor((width - LEFT) / 7)), LEFT, (bottom += LINE + 4) - 10, "start", { "font-weight": "bold" }));
      const box = { left: LEFT, right: width - RIGHT, top: bottom, bottom: (bottom += height) };
      const { toX, toY, parts: frame } = axes(box, { ...x, top: panel.span ?? panel.edges.at(-1), end: panel.edges.at(-1) }, { ...y, top });
      const gap = toX(panel.edges[1]) - toX(0) > 7 ? (x.names ? 0.1 * (toX(1) - toX(0)) : 0.5) : 0, side = (bar, end) => toX(panel.edges[bar + end]) + (end ? -gap : gap);
      parts.push(...frame);
      series.forEach(({ colour }, level) => {
        const shapes = bars(panel).filter((bar) => panel.values[level][bar]).map((bar) => {
          const [low, high] = [level, level + 1].map((upTo) => toY(total(panel, bar, upTo)).toFixed(2));
          return `M${side(bar, 0).toFixed(2)},${low}V${high}H${side(bar, 1).toFixed(2)}V${low}Z`;
        });
        parts.push(svg("path", { d: shapes.join(""), fill: colour, class: "bars" }));
      });
      for (const bar of bars(panel)) {
        const lines = () => series.flatMap((own, level) => (panel.values[level][bar] && own.name ? `${own.name}: ${y.value(panel.values[level][bar])}` : [])).reverse();
        const text = () => [barName(panel, bar).text, `${series[0].name ? "all: " : ""}${y.value(total(panel, bar))}`, ...lines()].join("\n");
        spots.push({ left: side(bar, 0), right: side(bar, 1), top: box.top, bottom, text });
        if (x.names) parts.push(label(shorten(x.names[bar], 16), 0, 0, "end", { transform: `translate(${(side(bar, 0) + side(bar, 1)) / 2 + 4} ${bottom + 12}) rotate(-40)` }));
      }
      bottom += x.names ? 78 : 24;
    }
    if (x.title) parts.push(label(x.title, (LEFT + width) / 2, (bottom += LINE) - 6, "middle"));
    parts.push(verticalTitle(y.title, keys.height + Math.min(bottom - keys.height - 40, 240) / 2));
    return { parts, spots, height: bottom };
  }
  return chart({ name, draw, description: `${y.title} by ${x.title ?? "order"}`, table: [[...x.columns, ...series.map((own) => own.name || y.title)], ...rows] });
}

/** The element of a chart. `draw` takes a width, and gives its `parts`, its `height` and the `spots` that tell a value. */
function chart({ name, draw, description, table }) {
  const tip = html("output"), cursor = svg("rect", { fill: "none", stroke: "black", "pointer-events": "none" });
  const drawing = (width, { parts, height }) => svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "sans-serif", "font-size": 12 }, ...parts);
  const saveSvg = () => download(`${name}.svg`, new XMLSerializer().serializeToString(drawing(900, draw(900))).replace(/[\x00-\x1f]/g, " "));
  const buttons = [html("button", { onclick: saveSvg }, "Save as SVG"), html("button", { onclick: () => downloadTable(`${name}.tsv`, table) }, "Save as TSV")];
  const tools = html("div", { className: "tools" }, ...buttons), box = html("div", { className: "chart" }, svg("svg", {}), tip, tools);
  let spots = [], current = -1, width = 0;
  box.dataset.name = name;

  function show(index) {
    const spot = spots[(current = index)];
    tip.textContent = spot?.text() ?? "";
    if (!spot) return cursor.remove();
    for (const [key, value] of Object.entries({ x: spot.left, y: spot.top, width: spot.right - spot.left, height: spot.bottom - spot.top })) cursor.setAttribute(key, value);
    box.firstChild.append(cursor);
    tip.style.top = `${spot.top}px`;
    tip.style.left = `${clamp(spot.left < width / 2 ? spot.right + 8 : spot.left - 8 - tip.offsetWidth, 0, width - tip.offsetWidth)}px`;
  }
  function point({ clientX, clientY }) {
    const { left, top } = box.getBoundingClientRect(), [x, y] = [clientX - left, clientY - top];
    const gaps = spots.map((spot) => Math.hypot(x - clamp(x, spot.left, spot.right), y - clamp(y, spot.top, spot.bottom)));
    const least = gaps.reduce((a, b) => Math.min(a, b), 8);
    show(gaps.indexOf(least));
  }
  function press(event) {
    const panel = spots[current]?.top, next = spots.findIndex((spot) => spot.top > panel), before = spots.findLastIndex((spot) => spot.top < panel);
    const goal = { ArrowRight: current + 1, ArrowLeft: current - 1, ArrowDown: next < 0 ? current : next, ArrowUp: before, Home: 0, End: Infinity }[event.key];
    if (event.key === "Escape") show(-1);
    if (goal === undefined) return;
    event.preventDefault();
    show(clamp(goal, 0, spots.length - 1));
  }
  new ResizeObserver(() => requestAnimationFrame(() => {
    if (!box.clientWidth || box.clientWidth === width) return;
    const drawn = draw((width = box.clientWidth)), node = drawing(width, drawn);
    spots = drawn.spots;
    Object.assign(node, { tabIndex: 0, role: "img", ariaLabel: `${description}. The arrow keys read the values.`, onpointermove: point, onpointerdown: point, onkeydown: press });
    node.onblur = node.onpointerleave = (event) => event.pointerType !== "touch" && show(-1);
    box.firstChild.replaceWith(node);
    show(-1);
  })).observe(box);
  return box;
}
