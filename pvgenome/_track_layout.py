"""The layout of the tracks of evidence, which both the search that writes them and the network that reads them need.

It stands apart from ``pvgenome.features`` so that a network can be built without importing numba.
"""

BIN_SIZE = 128
LONGEST_COPY = 8192  # that the network is trained on. What grows with a record's length stops growing there
TRACK_SCALE = 100  # the stored byte that stands for 1

STRUCTURE_TRACKS = (
    "simple repeat",
    "tandem repeat",
    "direct repeat",
    "hairpin",
    "inverted repeat",
    "fraction of the record in the open reading frame",
    "length of the open reading frame",
    "GC fraction",
    "terminal inverted repeat",
    "long terminal repeat",
    "poly-A tail",
    "near an end",
    "record length",
)

GENOME_BIN_SIZE = 32
GENOME_TRACKS = (
    "known bases",
    "GC fraction",
    "CpG",
    "codon periodicity",
    "length of the open reading frame",
    "simple repeat",
    "tandem repeat",
    "between inverted repeats",
    "k-mers of elements",
    "overlapping k-mers of elements",
    "run of one element's k-mers",
    "k-mers of the host",
    "run of the host's k-mers",
    "protein of an element",
    "its score per base",
    "protein alignments",
    "protein of the host",
    *(f"{kind} k-mers with {level} copies" for kind in ("exact", "transition-free") for level in (2, 4, 9, 25)),
)


def track_kinds(labels: int) -> list[str]:
    """The kind of evidence in each track, for a tree of so many labels."""
    return ["dna"] * labels + ["protein"] * (labels + 2) + ["structure"] * len(STRUCTURE_TRACKS)


def track_count(labels: int) -> int:
    """How many tracks there are."""
    return len(track_kinds(labels))
