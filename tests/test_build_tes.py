"""The recipe of the TEs model's training file, on an invented corpus."""

import gzip
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest
from Bio import SeqIO
from samples import dna

from pvgenome.datasets._dataset import Split
from pvgenome.sequence import Sequences

SCRIPT = Path(__file__).parent.parent / "data/build_tes.py"
SOURCES = {
    "finch.fa.gz": ("bird", 3, "curated", ["a#DNA/hAT-Charlie species=Finch", "b#Unknown", "c#LTR/unknown"]),
    "large.fa.gz": ("plant", 16_000, "curated", ["d#DNA/DTT"]),
    "genes.fa.gz": ("mixed", 2, "program", ["e#LTR/Gypsy", "f#Gene"]),
}


def test_labels_are_mapped_to_one_tree_and_sources_are_weighed(monkeypatch):
    for name, (*_, headers) in SOURCES.items():
        Path(name).write_bytes(gzip.compress("".join(f">{h}\n{dna(80, h[0]).lower()}\n" for h in headers).encode()))
    rows = [(name, *about[:3]) for name, about in SOURCES.items()]
    pd.DataFrame(rows, columns=["file", "clade", "records", "labelled_by"]).to_csv("SOURCES.tsv", sep="\t", index=False)
    monkeypatch.setattr(sys, "argv", ["build_tes.py", ".", "tes.fa"])
    runpy.run_path(str(SCRIPT), run_name="__main__")

    records = list(SeqIO.parse("tes.fa", "fasta"))
    assert [record.id for record in records] == ["a#DNA/hAT", "c#LTR", "d#DNA/TcMar", "e#LTR/Gypsy", "f#Gene"]
    assert [record.seq for record in records] == [dna(80, name) for name in "acdef"]
    assert "species=Finch source=finch" in records[0].description

    descriptions = [record.description for record in records]
    about = Split(Sequences([]), pd.Categorical(["x"] * 5), descriptions=descriptions).provenance()
    assert about.clade.tolist() == ["sauropsid", "sauropsid", "plant", "any", "any"]
    assert about.reliability[0] == 1 > about.reliability[3]
    curated, _, of_large_source, by_program, _ = about.weight
    assert max(of_large_source, by_program) < curated == pytest.approx(1)
