"""A user's own labelled library as evidence."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement
from element_samples import STOPS, element, homologue, protein
from samples import diverged, dna, library_records, mutated, write_fasta, write_table

pytestmark = pytest.mark.slow

FAMILY, PROTEIN = dna(700, "family"), protein(200, "novel")
OWN = [
    ("unnamed#Unknown", dna(300, "unnamed")),
    ("empty#LTR/Copia", ""),
    ("mite#DNA/hAT-Ac", FAMILY),
    ("coding#LTR/Gypsy", reverse_complement(STOPS + homologue(PROTEIN, 0, 0) + STOPS)),
    ("tail#LTR/Copia", dna(100, "tail") + "CA" * 60),
]


@pytest.fixture
def own():
    return write_fasta("own.fa", OWN)


def test_a_match_names_its_family_and_gives_its_class(te_model, own):
    by_dna = dna(100) + mutated(FAMILY, 0.05, 0) + dna(50, 1)
    by_protein = dna(90, 2) + homologue(PROTEIN, 1) + dna(30, 3)
    texts = [by_dna, reverse_complement(by_dna), by_protein, reverse_complement(by_protein)]
    assert te_model.predict(texts).label.tolist() == ["Unknown"] * 4
    table = te_model.predict(texts, reference=own)
    assert table.family.tolist() == ["mite", "mite", "coding", "coding"]
    assert table.label.tolist() == ["DNA/hAT", "DNA/hAT", "LTR/Gypsy", "LTR/Gypsy"]
    assert table.evidence.tolist() == ["reference DNA"] * 2 + ["reference protein"] * 2
    assert table.strand.tolist() == ["+", "-", "-", "+"]
    assert table.evidence_start.tolist() == pytest.approx([101, 51, 91, 31], abs=12)
    assert table.evidence_end.tolist() == pytest.approx([800, 750, 690, 630], abs=12)


def test_an_old_copy_finds_its_family(te_model):
    families = {str(number): dna(800, f"family{number}") for number in range(100)}
    own = write_fasta("own.fa", [(f"{name}#DNA/hAT", family) for name, family in families.items()])
    table = te_model.predict([diverged(family, 0.25, name) for name, family in families.items()], reference=own)
    assert table.family.tolist() == list(families)


def test_a_record_without_a_match_is_left_as_it_was(te_model, own):
    texts = [element("LTR/Copia", "new"), dna(2000, 5), OWN[0][1], "CA" * 80, "N" * 40]
    pd.testing.assert_frame_equal(te_model.predict(texts, reference=own), te_model.predict(texts))


def test_a_near_copy_overrules_the_model_and_a_short_insertion_does_not(te_model):
    copia, other = element("LTR/Copia", "new"), element("LTR/Copia", "other") + FAMILY[:70]
    assert te_model.predict([copia, other]).label.tolist() == ["LTR/Copia"] * 2
    copied = te_model.predict([mutated(copia, 0.02, 0)], reference=write_fasta("a.fa", [("own#DNA/hAT", copia)]))
    assert copied.loc[0, ["label", "family"]].tolist() == ["DNA/hAT", "own"]
    inserted = te_model.predict([other], reference=write_fasta("b.fa", [("mite#DNA/hAT", FAMILY)]))
    assert inserted.loc[0, ["label", "family", "evidence"]].tolist() == ["LTR/Copia", "mite", "protein"]


def test_a_partial_label_raises_the_order_and_leaves_the_superfamily_to_the_model(te_model):
    gypsy = element("LTR/Gypsy", "new")
    table = te_model.predict([gypsy], reference=write_fasta("own.fa", [("own#LTR/unknown", gypsy)]))
    assert table.loc[0, ["label", "family", "evidence"]].tolist() == ["LTR/Gypsy", "own", "reference DNA"]
    assert np.isclose(table.filter(regex="^p_").sum(axis=1), 1).all()


def test_a_model_without_evidence_takes_a_reference_too(librarian, cli):
    own = write_fasta("own.fa", [("own#LTR/Gypsy", FAMILY), ("strange#LINE/L1", dna(200))])
    library = write_fasta("in.fa", [("a#Unknown", FAMILY[50:]), ("b#Unknown", library_records(1, seed=5)[0][1])])
    outcome = cli("relabel", library, "--model", librarian.path, "--reference", own, "--report", "calls.tsv")
    report = pd.read_csv("calls.tsv", sep="\t", keep_default_na=False)[["new", "family", "evidence", "evidence_end"]]
    assert report.to_numpy().tolist() == [["LTR/Gypsy", "own", "reference DNA", "650"], ["LTR/Copia", "", "", ""]]
    assert "1 without a class that the model knows are left out" in outcome.err


def test_a_table_is_a_reference_too_and_its_names_cannot_break_a_row(te_model, cli):
    own = write_table(Path("own.csv"), [('"my\tmite"', FAMILY, "DNA/hAT")], header="id,sequence,label")
    (row,) = cli("predict", write_fasta("in.fa", [("a", FAMILY)]), "--model", te_model.path, "--reference", own).rows
    assert (row["label"], row["family"].split()) == ("DNA/hAT", ["my", "mite"])


@pytest.mark.parametrize("command", ["predict", "relabel"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "own.fa"),
        ("", "own.fa"),
        (f">a\n{FAMILY}\n>b#Unknown\n{FAMILY}\n>c#Novel/x\n{FAMILY}\n", "has a class that the model knows"),
        (f">a#DNA/hAT\n{PROTEIN}\n", "'a#DNA/hAT'"),
    ],
    ids=["missing", "empty", "unlabelled", "protein"],
)
def test_a_bad_reference_is_refused_before_anything_is_written(te_model, cli, command, text, message):
    if text is not None:
        Path("own.fa").write_text(text)
    library = write_fasta("in.fa", [("a", FAMILY)])
    assert cli(command, library, "--model", te_model.path, "--reference", "own.fa", "-o", "out").refused(message)
    assert not Path("out").exists()


@pytest.mark.parametrize("command", ["predict", "relabel"])
def test_the_reference_is_never_overwritten(te_model, cli, own, command):
    before, library = own.read_text(), write_fasta("in.fa", [("a", FAMILY)])
    assert cli(command, library, "--model", te_model.path, "--reference", own, "-o", own).refused("own.fa")
    assert own.read_text() == before


def test_a_genome_is_no_reference(te_model, cli, own, monkeypatch):
    monkeypatch.setattr("pvgenome.library._library._MOST_BASES", 1000)
    assert cli("predict", own, "--model", te_model.path, "--reference", own).refused("not a genome")
