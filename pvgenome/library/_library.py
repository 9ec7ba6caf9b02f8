"""Named families with their classes, and their index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pvgenome._errors import InputError
from pvgenome.align import Aligner, Hit, ProteinAligner
from pvgenome.formats import read_records, source_name
from pvgenome.jit import in_threads
from pvgenome.labels import parse_header
from pvgenome.sequence import Codes
from pvgenome.structure import without_simple_repeats

_MOST_BASES = 200_000_000
_LARGEST_EVALUE, _LEAST_PROTEIN_BITS = 1e-4, 45  # of a record's best hit


@dataclass(frozen=True)
class Library:
    """Each family's name, class and consensus. A hit's ``target`` is an index into these.

    Example:
        >>> import random
        >>> from pvgenome.sequence import encode
        >>> text = "".join(random.Random(0).choices("ACGT", k=300))
        >>> library = Library(["one"], ["LTR/Copia"], [encode(text)])
        >>> (hit,) = library.best_hits([encode(text[100:])], threads=1)
        >>> library.names[hit.target], hit.target_start, hit.cigar
        ('one', 100, '200M')
    """

    names: Sequence[str]
    labels: Sequence[str]
    sequences: Sequence[Codes]

    @classmethod
    def read(cls, path: Path) -> Self:
        """A FASTA file or a table. The labels are as it writes them, and empty where it has none."""
        names, labels, sequences, size = [], [], [], 0
        for record in read_records(path):
            if (size := size + len(record.codes)) > _MOST_BASES:
                cure = "Give a library of consensus sequences, not a genome."
                raise InputError(f"{source_name(path)} has over {_MOST_BASES:,} bases. {cure}")
            header = parse_header(record.id, record.description)
            names.append(header.name)
            labels.append(record.label or header.label)
            sequences.append(record.codes)
        return cls(names, labels, sequences)

    @classmethod
    def unnamed(cls, sequences: Sequence[Codes]) -> Self:
        """Of those sequences, without names or labels."""
        return cls([""] * len(sequences), [""] * len(sequences), sequences)

    def relabelled(self, labels: Sequence[str]) -> Self:
        """With those labels, and without the families whose new label is empty."""
        kept = [family for family, label in enumerate(labels) if label]
        names, sequences = [self.names[family] for family in kept], [self.sequences[family] for family in kept]
        return type(self)(names, [labels[family] for family in kept], sequences)

    @cached_property
    def aligner(self) -> Aligner:
        """The index of the families' DNA, which is made on first use."""
        return Aligner(self.sequences, self._masked)

    def best_hits(self, records: Sequence[Codes], threads: int) -> list[Hit | None]:
        """Each record's hit with the most bits, by DNA or by protein."""
        aligner, proteins = self.aligner, self._proteins

        def best(codes: Codes) -> Hit | None:
            masked = without_simple_repeats(codes := codes.copy())
            hits = *aligner.align(codes, masked, evalue=_LARGEST_EVALUE)[:1], proteins.best(masked, _LEAST_PROTEIN_BITS)
            return max(filter(None, hits), key=lambda hit: hit.bits, default=None)

        return in_threads(best, records, threads)

    @cached_property
    def _masked(self) -> list[Codes]:
        return [without_simple_repeats(codes.copy()) for codes in self.sequences]

    @cached_property
    def _proteins(self) -> ProteinAligner:
        return ProteinAligner(self._masked)
