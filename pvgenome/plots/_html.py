"""The parts of a page: one HTML file that works offline, in which users' text stays text."""

import base64
import json
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

import pandas as pd

from pvgenome.formats import table_text
from pvgenome.plots._style import Figure, picture

_PIXELS_PER_INCH = 96  # as CSS defines it


class Number(str):
    """Text that a table sets as it does a number: to the right, and on one line."""


def html_page(title: str, parts: Iterable[str]) -> str:
    """The page, from a title as plain text and parts as HTML."""
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
    return "\n".join(
        [
            f'<!DOCTYPE html>\n<html lang="en"><head>{head}<link rel="icon" href="data:,">',
            f"<style>{asset('_page.css')}</style></head><body><h1>{escape(title)}</h1>",
            *parts,
            "</body></html>\n",
        ]
    )


def asset(name: str) -> str:
    """The text of one of this package's style sheets, scripts or templates."""
    return files("pvgenome.plots").joinpath(name).read_text("utf-8")


def html_scripts(data: object, *names: str) -> str:
    """The data as the constant ``DATA``, and those scripts. No text in the data can end its element."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    scripts = "".join(f"<script>{asset(name)}</script>" for name in ("_page.js", *names))
    return f'<script id="data" type="application/json">{text}</script>{scripts}'


def html_findings(sentences: Iterable[str]) -> str:
    """The box of conclusions with which a report opens, from plain text."""
    return f'<ul class="findings">{"".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)}</ul>'


def html_image(figure: Figure, description: str) -> str:
    """The figure, within the page."""
    source, width = _data_url("image/png", picture(figure)), figure.get_figwidth() * _PIXELS_PER_INCH
    return f'<figure><img alt="{escape(description)}" width="{width:.0f}" src="{source}"></figure>'


def html_download(table: pd.DataFrame, name: str, text: str) -> str:
    """A link that saves the table as a CSV or TSV file of that name. The file is within the page."""
    content = table_text(table, spreadsheet=name.endswith(".csv")).encode(errors="replace")
    return f'<a download="{escape(name)}" href="{_data_url("text/csv", content)}">{escape(text)}</a>'


def html_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get three decimals, whole numbers get commas, and None is a dash."""
    cells = [list(map(_cell, row)) for row in rows]
    kinds = ["number" if any(isinstance(row[at], Number) for row in cells) else "text" for at in range(len(header))]

    def line(tag: str, texts: Sequence[str]) -> str:
        tagged = (f'<{tag} class="{kind}">{escape(text)}</{tag}>' for kind, text in zip(kinds, texts, strict=True))
        return f"<tr>{''.join(tagged)}</tr>"

    return framed_table(line("th", header), (line("td", row) for row in cells))


def framed_table(header: str, rows: Iterable[str], kind: str = "") -> str:
    """A table of that CSS class in its scrolling box, from rows as HTML."""
    return "\n".join(
        [f'<div class="table" tabindex="0"><table class="{kind}"><thead>{header}</thead>', *rows, "</table></div>"]
    )


def _cell(value: object) -> str:
    match value:
        case None:
            return Number("-")
        case float():
            return Number(f"{value:.3f}")
        case int():
            return Number(f"{value:,}")
        case Number():
            return value
    return str(value)


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
