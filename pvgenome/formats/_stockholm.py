"""Seed alignments in Stockholm format, as Dfam has them."""

from collections.abc import Mapping, Sequence
from urllib.parse import quote


def stockholm(fields: Mapping[str, str], consensus: str, rows: Sequence[tuple[str, str]]) -> str:
    """One record, from its ``#=GF`` fields, its consensus, and each row's name and letters. A gap is a full stop."""
    named = [("#=GC RF", consensus)]
    named += [(quote(name[0], safe="") + name[1:] if name[0] in "#/" else name, letters) for name, letters in rows]
    width = max(len(name) for name, _ in named)
    lines = [f"#=GF {key}    {value}" for key, value in {**fields, "SQ": len(rows)}.items() if value]
    return "\n".join(["# STOCKHOLM 1.0", *lines, *(f"{name:{width}}  {letters}" for name, letters in named), "//\n"])
