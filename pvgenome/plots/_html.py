"""The parts of a report: one HTML page that works offline, in which users' text stays text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

from pvgenome.plots._style import Figure, picture

_STYLE = """
body { font-family: sans-serif; max-width: 70em; margin: 1em auto; padding: 0 1em; overflow-wrap: anywhere }
img { max-width: 100% }
pre { background: #f4f4f4; padding: 1em; white-space: pre-wrap }
table { border-collapse: collapse; display: block; overflow-x: auto; overflow-wrap: normal }
th, td { padding: 0.2em 0.8em; border-bottom: 1px solid #ddd; text-align: right }
td + td { white-space: nowrap }
tr > :first-child { text-align: left }
"""


def html_page(title: str, parts: Iterable[str]) -> str:
    """The page, from a title as plain text and parts as HTML."""
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
    return "\n".join(
        [
            f'<!DOCTYPE html>\n<html lang="en"><head>{head}',
            f'<link rel="icon" href="data:,"><style>{_STYLE}</style></head><body><h1>{escape(title)}</h1>',
            *parts,
            "</body></html>\n",
        ]
    )


def html_image(figure: Figure, description: str) -> str:
    """The figure, within the page."""
    content = base64.b64encode(picture(figure, dpi=100)).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{content}">'


def html_table(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get three decimals, and whole numbers get commas."""

    def line(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(_cell(cell))}</{tag}>' for cell in cells)}</tr>"

    return "\n".join(["<table>", line("th", header), *(line("td", row) for row in rows), "</table>"])


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case float():
            return f"{value:.3f}"
        case int():
            return f"{value:,}"
    return str(value)
