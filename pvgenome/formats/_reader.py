"""The one path by which every command reads sequences: it tells FASTA from a table by content, never by name."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from pvgenome._errors import InputError, quoted
from pvgenome.formats._fasta import fasta_records, trimmed
from pvgenome.formats._table import holds_dna, named_header, positional_header, table_records
from pvgenome.formats._text import Line, numbered_lines, source_name
from pvgenome.labels import LabelRules
from pvgenome.sequence import Record, is_dna

# How far to look for the first record. A title takes far less.
_MOST_TITLE_LINES = 1000
_MOST_TITLE_CHARACTERS = 1_000_000


def read_records(
    path: Path, *, labelled: bool = False, positional: bool = False, rules: type[LabelRules] = LabelRules
) -> Iterator[Record]:
    """Stream the records of a FASTA file or a table, or of standard input for ``-``.

    ``labelled`` takes the labels of FASTA from its headers, as those ``rules`` read them, and requires a label
    in every row of a table.
    ``positional`` also takes TEB's columns: the sequence and then an integer label, under any names.
    """
    with closing(numbered_lines(path)) as lines:
        yield from parse_lines(source_name(path), lines, labelled=labelled, positional=positional, rules=rules)


def parse_lines(
    name: str,
    lines: Iterator[Line],
    *,
    labelled: bool = False,
    positional: bool = False,
    rules: type[LabelRules] = LabelRules,
) -> Iterator[Record]:
    """``read_records`` of the lines of the file that messages call ``name``."""
    records = _parse(name, _head(lines), lines, rules, labelled=labelled, positional=positional)
    first = next(records, None)
    if first is None:
        raise InputError(f"{name} has a header but no records. Add a row for each sequence.")
    return chain([first], records)


def _head(lines: Iterator[Line]) -> list[Line]:
    """The lines up to the first that starts a FASTA record or holds a sequence."""
    head: list[Line] = []
    size = 0
    for number, line in lines:
        if head or trimmed(line):
            head.append((number, line))
        size += len(line)
        if _starts_record(line) or holds_dna(line) or len(head) > _MOST_TITLE_LINES or size > _MOST_TITLE_CHARACTERS:
            break
    return head


def _parse(
    name: str, head: list[Line], rest: Iterator[Line], rules: type[LabelRules], *, labelled: bool, positional: bool
) -> Iterator[Record]:
    if not head:
        raise InputError(f"{name} is empty. Give a FASTA file or a table of sequences.")
    texts = [line for _, line in head]
    named = [(index, header) for index, line in enumerate(texts) if (header := named_header(line))]
    # A title may use the word "sequence" too, so the header is the last such line that the first record fits.
    fitting = [(index, header) for index, header in named if index < len(texts) - 1 and header.fits(texts[-1])]
    found = fitting[-1] if fitting else None
    if positional and not (found and "label" in found[1].names):
        found = positional_header(name, texts, rules.COLUMNS_AFTER_A_NUMBER) or found
    if not found:
        _refuse_other_formats(name, texts)
        if named and not _starts_record(texts[-1]):
            found = named[0]
    if found:
        return table_records(name, found[1], chain(head[found[0] + 1 :], rest), labelled=labelled)
    _refuse_unless_fasta(name, head)
    records = fasta_records(name, chain(head[-1:], rest))
    if not labelled:
        return records
    return (record._replace(label=rules.name_and_label(record.id, record.description)[1]) for record in records)


def _starts_record(line: str) -> bool:
    return trimmed(line).startswith(">")


def _refuse_other_formats(name: str, texts: list[str]) -> None:
    if texts[0].startswith(("LOCUS ", "ID   ")):
        kind = "GenBank" if texts[0].startswith("LOCUS") else "EMBL"
        convert = f"Bio.SeqIO.convert(old, {kind.lower()!r}, new, 'fasta')"
        raise InputError(f"{name} is in {kind} format. Convert it to FASTA, for example with Biopython's {convert}.")
    if texts[0].startswith("@") and (any(line.startswith("+") for line in texts) or not _starts_record(texts[-1])):
        raise InputError(f"{name} is FASTQ. Convert it to FASTA, for example with `seqkit fq2fa`.")


def _refuse_unless_fasta(name: str, head: list[Line]) -> None:
    """Text above the first record is a title, unless it is a sequence that has lost its header."""
    (start, first), (end, last) = head[0], head[-1]
    cure = "Start each FASTA record with a '>name' line, or give a table a header row with a column named 'sequence'."
    wrapped = is_dna("".join(line for _, line in head[:-1]))
    if wrapped or (holds_dna(last) and not _starts_record(last)):
        raise InputError(
            f"{name}, line {start if wrapped else end}: there is a sequence with no header above it. {cure}"
        )
    if not _starts_record(last):
        raise InputError(f"{name} is neither FASTA nor a table of sequences: it starts {quoted(first.strip())}. {cure}")
