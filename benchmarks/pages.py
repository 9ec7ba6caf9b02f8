"""Markdown tables, and their marked places in the docs."""

import re
from collections.abc import Iterable
from pathlib import Path

_PARTICULARS = {"validation", "chosen", "parameters", "CPU s"}
_IN_THE_FIGURE = {"against Euclidean"}

# By table, the columns that its script prints but its page leaves out.
_NOT_ON_THE_PAGE = {
    "gue": {"ensemble against the best", "validation", "K", "parameters"},
    "reshuffle": _PARTICULARS | {"published", "6-mers", "K"},
    "geometry": _PARTICULARS | _IN_THE_FIGURE,
    "tenth": _PARTICULARS | _IN_THE_FIGURE | {"data", "K"},
    "dimensions": _PARTICULARS | _IN_THE_FIGURE,
    "ablation": _PARTICULARS | {"data", "against default", "K"},
    "presets": _PARTICULARS | {"data", "against cnn", "K"},
    "presets-sines": _PARTICULARS | {"data", "against cnn", "K"},
    "paper-sines": _PARTICULARS | {"K"},
    "ladder": _PARTICULARS | {"data", "against paper", "K"},
    "heads": _PARTICULARS | {"against Shimizu", "K"},
    "te-geometry": {"unseen: classified", "unseen: right", "K"},
    "te-evidence": {"tree distance of errors"},
    "networks": {"disease_lp", "disease_lp, sound", "pubmed, sound", "cora, sound"},
    "ablations": {"airport, sound", "pubmed", "pubmed, sound", "cora, sound"},
    "hgcn": {"disease_lp"},
    "links": {"disease_lp"},
}


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    """The cells are written as they are."""
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *rows])


def abridged(name: str, table: str) -> str:
    """The table as its page shows it. A remark such as "Not run." stays as it is."""
    if name not in _NOT_ON_THE_PAGE or not table.startswith("|"):
        return table
    header, _, *rows = (line[2:-2].split(" | ") for line in table.splitlines())
    shown = [at for at, column in enumerate(header) if column not in _NOT_ON_THE_PAGE[name]]
    return markdown_table([header[at] for at in shown], ([row[at] for at in shown] for row in rows))


def show_tables(tables: dict[str, str], page: Path | None) -> None:
    """Print each table whole, and put it, ``abridged``, between its marks in the page."""
    print("\n\n".join(f"## {name}\n\n{table}" for name, table in tables.items()))
    if page:
        marked = re.compile(rf"(<!-- ({'|'.join(map(re.escape, tables))}) -->).*?(<!-- end -->)", re.DOTALL)
        shown = {name: abridged(name, table) for name, table in tables.items()}
        text = marked.sub(lambda old: f"{old[1]}\n{shown[old[2]]}\n{old[3]}", page.read_text(encoding="utf-8"))
        page.write_text(text, encoding="utf-8")
