"""Gives the Unknown records of a repeat library a class, and makes it one that RepeatMasker takes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pvgenome._errors import InputError
from pvgenome.formats import numbered_lines, parse_lines, source_name, trimmed
from pvgenome.labels import (
    HOST_GENE_NOTE,
    UNKNOWN_LABEL,
    LibraryIds,
    header_label,
    is_partial,
    is_within,
    known_part,
    parse_header,
    superfamily,
    translated,
    translation,
    warn_of_untranslated,
)
from pvgenome.prediction._details import DETAIL_COLUMNS, DOMAIN_COLUMNS
from pvgenome.sequence import Record


@dataclass(frozen=True)
class Relabelled:
    """A relabelled library, or a piece of one.

    Attributes:
        fasta: The new library's text.
        table: A row for each record: ``name``, ``old`` and ``new`` label, the model's ``call``, its ``probability``,
            and the ``outcome``: labelled, refined, unknown, dropped, kept, agrees or disagrees. Then come
            ``best_guess``, ``best_guess_probability``, ``strand``, ``evidence``, ``evidence_start``, ``evidence_end``,
            ``family``, ``note``, and the record's ``id`` as it is written. ``TEs`` adds ``domains`` and ``lineage``.
        genes: The records that were left out as likely host genes, as FASTA.

    Example:
        >>> import pvgenome
        >>> with open("families.fa", "w") as file:
        ...     print(">family1#Unknown", "TTAGGG" * 50, sep="\\n", file=file)
        >>> result = pvgenome.load("TEs").relabel("families.fa")
        >>> result.table.id.tolist(), result.genes
        (['family1#Simple_repeat'], '')
    """

    fasta: str
    table: pd.DataFrame
    genes: str

    @classmethod
    def joined(cls, pieces: Iterable[Self]) -> Self:
        """The whole of which those are the pieces."""
        fastas, tables, genes = zip(*((piece.fasta, piece.table, piece.genes) for piece in pieces), strict=True)
        return cls("".join(fastas), pd.concat(tables, ignore_index=True), "".join(genes))


def relabel(
    path: Path, predict: Callable[[Iterable[Record]], Iterable[pd.DataFrame]], *, translate: bool, drop_genes: bool
) -> Iterator[Relabelled]:
    """The new library, in a piece for each table that ``predict`` gives. Only the header lines are rewritten."""
    unwritten: deque[str] = deque()
    old_labels: list[str] = []
    ids = LibraryIds()

    def remembered(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        for number, line in lines:
            unwritten.append(line)
            yield number, line

    with closing(numbered_lines(path, keep_line_ends=True)) as lines:
        for predictions in predict(parse_lines(source_name(path), remembered(lines))):
            text, genes, rows, written = list(map(_as_comment, _until_header(unwritten))), list[str](), [], []
            for prediction in predictions.itertuples():
                if not unwritten:
                    cure = "Give a library as FASTA, with >name#Class headers."
                    raise InputError(f"{source_name(path)} is a table. {cure}")
                line = unwritten.popleft()
                id_, rest, row = _relabelled(trimmed(line)[1:].lstrip(), prediction, translate=translate)
                written.append(ids.take(id_))
                rest += f" original_id={prediction.id}" * (written[-1] != id_)
                line_end = line[len(line.rstrip("\r\n")) :] or "\n"
                record = [f">{written[-1]}{rest}{line_end}", *_until_header(unwritten)]
                if drop_genes and row["outcome"] == "unknown" and str(prediction.note).startswith(HOST_GENE_NOTE):
                    row["outcome"] = "dropped"
                (genes if row["outcome"] == "dropped" else text).extend(
                    record if record[-1].endswith(("\n", "\r")) else [*record, line_end]
                )
                rows.append(row)
            old_labels += [row["old"] for row in rows if translate]
            table = pd.DataFrame(rows).join(predictions[[*DETAIL_COLUMNS, "note"]]).assign(id=written)
            table = table.join(predictions.filter(DOMAIN_COLUMNS))
            yield Relabelled("".join(text), table, "".join(genes))
    warn_of_untranslated(old_labels)


def _until_header(lines: deque[str]) -> list[str]:
    """Remove and return the lines before the next header."""
    taken = []
    while lines and not trimmed(lines[0]).startswith(">"):
        taken.append(lines.popleft())
    return taken


def _as_comment(line: str) -> str:
    """A line above the first record, in a form that BLAST skips."""
    return line if not line.strip() or line.startswith((";", "#")) else f"; {line}"


def _relabelled(header: str, prediction: Any, *, translate: bool) -> tuple[str, str, dict[str, Any]]:
    """A record's new id, the rest of its header, and its row of the report, from its row of the predictions."""
    id_, rest = prediction.id, header[len(prediction.id) :]
    parts = parse_header(prediction.id, rest.strip())
    call = header_label(prediction.label)
    outcome = _outcome(parts.label, call)
    changed = outcome in ("labelled", "refined")
    new = call if changed else parts.label or UNKNOWN_LABEL
    if translate:
        new = translated(new)
    if translate or new != parts.label:
        id_, rest = parts.with_label(new), rest + f" pvgenome={prediction.probability:.2f}" * changed
    row = {
        "name": parts.name,
        "old": parts.label,
        "new": new,
        "call": call or UNKNOWN_LABEL,
        "probability": prediction.probability,
        "outcome": outcome,
    }
    return id_, rest, row


def _outcome(old: str, call: str) -> str:
    """Labels are compared in RepeatMasker's names too, so that two vocabularies do not disagree."""
    if not translation(old).name:
        return "labelled" if call else "unknown"
    if not call:
        return "kept"
    call_is_within, old_is_within = is_within(call, known_part(old)), is_within(known_part(old), call)
    if is_partial(old) and call_is_within and not old_is_within:
        return "refined"
    same_superfamily = superfamily(translation(old).name) == call
    return "agrees" if call_is_within or old_is_within or same_superfamily else "disagrees"
