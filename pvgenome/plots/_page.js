// What the pages' scripts share. Users' text reaches a page only as text, never as HTML.
"use strict";

const element = (id) => document.getElementById(id);
const DATA = JSON.parse(element("data").textContent);
const count = (n) => n.toLocaleString("en");
const shorten = (text, width) => (text.length > width ? `${text.slice(0, width / 2)}…${text.slice(1 - width / 2)}` : text);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const natural = new Intl.Collator("en", { numeric: true }).compare;

/** A new HTML element with those properties and children. */
function html(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function download(name, content) {
  html("a", { href: URL.createObjectURL(new Blob([content])), download: name }).click();
}

/** Save rows as CSV or TSV, by the file's name. As in `table_text`, no cell is a formula or breaks its row. */
function downloadTable(name, rows) {
  const isCsv = name.endsWith(".csv");
  function cell(value) {
    if (typeof value !== "string") return value ?? "";
    const text = /^(\s*[=+\-@"]|[\t\r])/.test(value) ? `'${value}` : value;
    if (!isCsv) return text.replace(/[\t\r\n]/g, " ");
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }
  download(name, rows.map((row) => `${row.map(cell).join(isCsv ? "," : "\t")}\n`).join(""));
}

/** How well a name answers a search: 0 if it is the text, then if its first word is, and so on; or -1 if not at all. */
function searchRank(name, text) {
  const [own, wanted] = [name.toLowerCase(), text.toLowerCase()], at = own.indexOf(wanted);
  if (at < 0) return -1;
  const after = own[at + wanted.length] ?? " ", isWord = !/[\p{L}\p{N}]/u.test(after + (own[at - 1] ?? ""));
  return [name === text, own === wanted, !at && /[\s#|]/.test(after), !at && isWord, isWord, !at, true].indexOf(true);
}
