"""Folds RepeatMasker's several hundred names into the superfamilies of ``superfamilies.tsv``."""

from functools import cache
from pathlib import Path

from pvgenome.labels._paths import lineage


@cache
def _table() -> dict[str, str]:
    lines = Path(__file__).with_name("superfamilies.tsv").read_text(encoding="utf-8").splitlines()
    _, *rows = (line.split() for line in lines if not line.startswith("#"))
    return {name: row[0] for row in rows for name in row}


def superfamily(name: str) -> str:
    """The superfamily of a name in RepeatMasker's vocabulary, or its order if the table has none.

    Example:
        >>> superfamily("DNA/hAT-Charlie"), superfamily("SINE/MIR"), superfamily("LTR/Caulimovirus")
        ('DNA/hAT', 'SINE/tRNA', 'LTR')
    """
    stem = name
    while stem and stem not in _table():
        stem = stem.rpartition("-")[0]
    return _table().get(stem, lineage(name)[0])
