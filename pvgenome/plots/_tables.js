// A long table to sort and search, of which only a page of rows is in the document.
"use strict";

const PAGE_ROWS = 25;

/** Each of the `columns` has a `title` and `values`, and perhaps a `format` or `colours`. `open` makes a row's details. */
function longTable({ name, columns, open }) {
  const [names] = columns.map((column) => column.values), all = [...names.keys()], texts = columns.filter((column) => typeof column.values[0] === "string");
  const [body, status] = [html("tbody"), html("span", { role: "status" })];
  const search = html("input", { type: "search", placeholder: `Search the ${name}`, ariaLabel: `Search the ${name}`, oninput: () => select() });
  const more = html("button", { onclick: () => extend(4 * PAGE_ROWS) }, "Show more");
  const save = () => downloadTable(`${name}.tsv`, [columns.map((column) => column.title), ...rows.map((row) => columns.map((column) => column.values[row]))]);
  const kind = (column) => (texts.includes(column) ? "text" : "number");
  const heads = columns.map((column, at) => html("th", { className: kind(column) }, html("button", { onclick: () => sort(at) }, column.title)));
  let order = all, rows = all, shown = 0;

  function sort(at) {
    const { values } = columns[at], isText = texts.includes(columns[at]);
    const rises = heads[at].ariaSort ? heads[at].ariaSort === "descending" : isText, sign = rises ? 1 : -1;
    heads.forEach((head, own) => (head.ariaSort = own === at ? (rises ? "ascending" : "descending") : null));
    order = all.toSorted((a, b) => (values[a] === null) - (values[b] === null) || sign * (isText ? natural(values[a], values[b]) : values[a] - values[b]));
    select();
  }
  function select() {
    const text = search.value.trim(), isNamed = (row) => names[row].toLowerCase() === text.toLowerCase();
    const found = text ? order.filter((row) => texts.some(({ values }) => values[row].toLowerCase().includes(text.toLowerCase()))) : order;
    rows = text ? [...found.filter(isNamed), ...found.filter((row) => !isNamed(row))] : found;
    body.replaceChildren();
    shown = 0;
    extend(PAGE_ROWS);
  }
  function extend(size) {
    body.append(...rows.slice(shown, (shown += size)).map(line));
    status.textContent = `${count(Math.min(shown, rows.length))} of ${count(rows.length)} are listed.`;
    more.hidden = shown >= rows.length;
  }
  function line(row) {
    const cells = columns.map((column) => {
      const value = column.values[row], text = value === null ? "-" : (column.format ?? (texts.includes(column) ? (own) => shorten(own, 60) : count))(value);
      return html("td", { className: kind(column) }, ...(column.colours ? [swatch(column.colours[value])] : []), text);
    });
    if (open) cells[0].replaceChildren(html("button", { ariaExpanded: "false", onclick: (event) => toggle(event.target, row) }, shorten(names[row], 40)));
    return html("tr", {}, ...cells);
  }
  function toggle(button, row) {
    const own = button.closest("tr"), isOpen = button.ariaExpanded === "true";
    button.ariaExpanded = String(!isOpen);
    isOpen ? own.nextSibling.remove() : own.after(html("tr", {}, html("td", { colSpan: columns.length, className: "details" }, html("div", {}, ...open(row)))));
  }
  select();
  const table = html("div", { className: "table whole", tabIndex: 0 }, html("table", {}, html("thead", {}, html("tr", {}, ...heads)), body));
  return html("div", {}, html("div", { className: "tools" }, search, html("button", { onclick: save }, "Save as TSV")), table, html("div", { className: "tools" }, status, more));
}

const swatch = (colour) => html("span", { className: "swatch", style: `background: ${colour}` });
