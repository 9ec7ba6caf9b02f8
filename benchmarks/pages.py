"""Markdown tables, and their marked places in the docs."""

import re
from collections.abc import Iterable
from pathlib import Path


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    """The cells are written as they are."""
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *rows])


def show_tables(tables: dict[str, str], page: Path | None) -> None:
    """Print each table, and put it between its marks in the page."""
    print("\n\n".join(f"## {name}\n\n{table}" for name, table in tables.items()))
    if page:
        marked = re.compile(rf"(<!-- ({'|'.join(map(re.escape, tables))}) -->).*?(<!-- end -->)", re.DOTALL)
        text = marked.sub(lambda old: f"{old[1]}\n{tables[old[2]]}\n{old[3]}", page.read_text(encoding="utf-8"))
        page.write_text(text, encoding="utf-8")
