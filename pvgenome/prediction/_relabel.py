"""Gives the Unknown records of a repeat library a class, and changes nothing else."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pvgenome._errors import InputError
from pvgenome.formats import numbered_lines, parse_lines, source_name, trimmed
from pvgenome.labels import BACKGROUND, UNKNOWN_LABEL, known_part, lineage, split_id, translated
from pvgenome.sequence import Record


@dataclass(frozen=True)
class Relabelled:
    """``fasta`` is the new library. ``table`` has a row for each record: name, old, new, call, probability, outcome."""

    fasta: str
    table: pd.DataFrame


def relabel(path: Path, predict: Callable[[list[Record]], pd.DataFrame], *, translate: bool) -> Relabelled:
    """Every line but the changed headers is kept as it is."""
    lines = [line for _, line in numbered_lines(path)]
    records = list(parse_lines(source_name(path), enumerate(lines, start=1)))
    headers = [index for index, line in enumerate(lines) if trimmed(line).startswith(">")]
    if len(headers) != len(records):
        raise InputError(f"{source_name(path)} is a table. Give a library as FASTA, with >name#Class headers.")

    calls, rows = predict(records), []
    for index, record, call, chance in zip(headers, records, calls.label, calls.probability, strict=True):
        name, old = split_id(record.id)
        call = "" if call == BACKGROUND else "_".join(known_part(call).replace("#", " ").split())
        outcome = _outcome(old, call)
        new = call if outcome in ("labelled", "refined") else old or UNKNOWN_LABEL
        new = translated(new) if translate else new
        title = trimmed(lines[index])[1:].lstrip()
        note = f" pvgenome={chance:.2f}" if outcome in ("labelled", "refined") else ""
        lines[index] = f">{name}#{new}{title[len(record.id) :]}{note}\n"
        rows.append((name, old, new, call or UNKNOWN_LABEL, chance, outcome))
    text = "".join(lines)
    table = pd.DataFrame(rows, columns=["name", "old", "new", "call", "probability", "outcome"])
    return Relabelled(text if text.endswith("\n") else f"{text}\n", table)


def _outcome(old: str, call: str) -> str:
    """Labels are compared in RepeatMasker's words too, so that dialects do not disagree."""
    known = known_part(old)
    if not known:
        return "labelled" if call else "unknown"
    if not call:
        return "kept"
    pairs = [(known, call), (translated(known), translated(call))]
    if known.count("/") < old.count("/") and any(mine in lineage(theirs)[:-1] for mine, theirs in pairs):
        return "refined"
    return (
        "agrees" if any(mine in lineage(theirs) or theirs in lineage(mine) for mine, theirs in pairs) else "disagrees"
    )
