"""DNA in memory: the alphabet, records, k-mers and shuffles. No torch. Internal."""

from pvgenome.sequence._alphabet import (
    NOT_DNA,
    UNKNOWN,
    Codes,
    canonical,
    count_known,
    decode,
    encode,
    first_stray,
    gc_fraction,
    kmers,
    padded,
    reverse_complement,
)
from pvgenome.sequence._limits import HEADER_TOO_LONG, MAX_HEADER_LENGTH, MAX_RECORD_LENGTH, RECORD_TOO_LONG
from pvgenome.sequence._record import (
    MIN_KNOWN_BASES,
    UNCLASSIFIED,
    Record,
    is_dna,
    make_record,
    why_not_dna,
    why_unscorable,
)
from pvgenome.sequence._shuffle import shuffled_class, with_shuffled
from pvgenome.sequence._store import Sequences

__all__ = [
    "HEADER_TOO_LONG",
    "MAX_HEADER_LENGTH",
    "MAX_RECORD_LENGTH",
    "MIN_KNOWN_BASES",
    "NOT_DNA",
    "RECORD_TOO_LONG",
    "UNCLASSIFIED",
    "UNKNOWN",
    "Codes",
    "Record",
    "Sequences",
    "canonical",
    "count_known",
    "decode",
    "encode",
    "first_stray",
    "gc_fraction",
    "is_dna",
    "kmers",
    "make_record",
    "padded",
    "reverse_complement",
    "shuffled_class",
    "why_not_dna",
    "why_unscorable",
    "with_shuffled",
]
