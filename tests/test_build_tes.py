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
MORE = {
    "mammal_dfam.fa.gz": ("mammal", 1, "curated", ["alu#SINE/Alu", "PotentialHostGene_1#DNA/Crypton"]),
    "rrna_nematode18S.fa.gz": ("nematode", 1, "annotation", ["g#rRNA"]),
    "plant_solanales.fa.gz": ("plant", 2, "program", ["Tomato_fam1_A#LTR/Gypsy", "Tomato_fam1_B#LTR/Gypsy"]),
    "plastids.fa.gz": ("plant", 1, "annotation", ["h#organelle/plastid"]),
    "rexdb.faa.gz": ("plant", 1, "curated", ["Ty1-RT__1#Class_I/LTR/Ty1_copia/Ale"]),
}


def built(monkeypatch, sources, sequence):
    """The records, apart from the bundled SINEs, and those."""
    for name, (*_, headers) in sources.items():
        Path(name).write_bytes(gzip.compress("".join(f">{h}\n{sequence(h)}\n" for h in headers).encode()))
    rows = [(name, *about[:3]) for name, about in sources.items()]
    pd.DataFrame(rows, columns=["file", "clade", "records", "labelled_by"]).to_csv("SOURCES.tsv", sep="\t", index=False)
    monkeypatch.setattr(sys, "argv", ["build_tes.py", ".", "--out", "tes.fa"])
    runpy.run_path(str(SCRIPT), run_name="__main__")
    records = list(SeqIO.parse("tes.fa", "fasta"))
    sines = [record for record in records if "source=plant_sines" in record.description]
    return records[: -len(sines)], sines


def test_proteins_organelles_and_noisy_sources_each_have_their_form(monkeypatch):
    records, sines = built(monkeypatch, MORE, lambda header: "WCGPHA" * 9 if "__" in header else dna(4600))
    ids = ["alu#SINE/Alu", "PotentialHostGene_1#DNA/Crypton", "Tomato_fam1#LTR/Gypsy"]
    ids += [*(f"h:{start}#Organelle" for start in (1, 2001, 4001)), "Ty1-RT__1#LTR/Copia"]
    assert [record.id for record in records] == ids
    assert ["oriented=1" in record.description for record in records] == [True] * 2 + [False] * 5
    assert ["weight=0 " in record.description for record in records] == [False, True] + [False] * 5
    assert records[2].seq == dna(4600) + "N" * 30 + dna(4600)
    assert (records[-1].seq.translate(), records[-1].description.split()[-1]) == ("WCGPHA" * 9, "protein_domain=RT/Ale")
    assert len({record.id.rpartition("_")[0] for record in sines}) > 60


def test_labels_are_mapped_to_one_tree_and_sources_are_weighed(monkeypatch):
    records, _ = built(monkeypatch, SOURCES, lambda header: dna(80, header[0]).lower())
    assert [record.id for record in records] == ["a#DNA/hAT", "c#LTR", "d#DNA/TcMar", "e#LTR/Gypsy", "f#Gene"]
    assert [record.seq for record in records] == [dna(80, name) for name in "acdef"]
    assert "species=Finch source=finch" in records[0].description

    descriptions = [record.description for record in records]
    about = Split(Sequences([]), pd.Categorical(["x"] * 5), descriptions=descriptions).provenance()
    assert about.clade.tolist() == ["sauropsid", "sauropsid", "plant", "any", "any"]
    assert about.reliability[0] == 1 > about.reliability[3]
    curated, _, of_large_source, by_program, _ = about.weight
    assert max(of_large_source, by_program) < curated == pytest.approx(1)
