"""The shipped TEs model, on real elements whose classes TAIR10 gives, and on DNA that is no element."""

import random
from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement
from samples import ALU, dna, mutated

import pvgenome

pytestmark = pytest.mark.slow

FAMILIES = Path(__file__).parents[2] / "examples/families.fa"
TAIR10 = {"ATCOPIA78": "LTR/Copia", "ATLANTYS2": "LTR/Gypsy", "ATLINE2": "LINE/L1", "TAG2": "DNA/hAT"}


@pytest.fixture(scope="module")
def model():
    return pvgenome.load("TEs", device="cpu")


@pytest.fixture(scope="module")
def texts():
    return {record.id.split("#")[0]: str(record.seq) for record in SeqIO.parse(FAMILIES, "fasta")}


def test_relabel_uses_it_when_no_model_is_named(cli):
    outcome = cli("relabel", FAMILIES, "-o", "out.fa", "--report", "-", "--drop-genes")
    assert "the shipped TEs model" in outcome.err
    assert "Warning" not in outcome.err
    rows = {row["name"]: row for row in outcome.rows}
    assert {name: rows[name]["new"] for name in TAIR10} == TAIR10
    assert [rows[name]["strand"] for name in TAIR10] == ["+", "+", "+", "-"]
    assert (rows["AT1G01300"]["outcome"], rows["AT1G01300"]["note"]) == ("dropped", "likely host gene")
    assert "AT1G01300" not in Path("out.fa").read_text()


def test_old_alus_are_on_the_strand_of_their_tail(model):
    copies = [mutated(ALU, 0.12, seed) for seed in range(20)]
    table = model.predict([*copies, *map(reverse_complement, copies)])
    assert (table.label == "SINE/Alu").all()
    assert table.strand.tolist() == ["+"] * 20 + ["-"] * 20


def test_domains_are_in_their_superfamilys_order_and_name_the_lineage(model, texts):
    """ATLANTYS2 is of the Tat lineage."""
    table = model.predict(texts).set_index("id")
    order = {name: [place.partition(":")[0] for place in places.split()] for name, places in table.domains.items()}
    assert order["ATCOPIA78"] == ["GAG", "PROT", "INT", "RT", "RH"]
    assert [name for name in order["ATLANTYS2"] if name in ("RT", "INT")] == ["RT", "INT"]
    assert (order["TAG2"], order["AT1G01300"]) == (["TPase"], [])
    assert table.lineage[["ATLANTYS2", "ATLINE2", "TAG2"]].tolist() == ["Tat", "", ""]


def test_many_crucifer_sines_that_it_never_saw_are_named(model):
    sines = pvgenome.load_dataset("bundled:SINEs", split="test").query("label == 'SINE'").sequence[:200]
    assert model.predict(sines.tolist()).label.str.startswith("SINE").mean() > 0.33


def test_both_strands_get_the_same_probabilities(model, texts):
    forward, reverse = (model.predict(list(rows)) for rows in (texts.values(), map(reverse_complement, texts.values())))
    np.testing.assert_array_equal(forward.filter(like="p_"), reverse.filter(like="p_"))


def test_an_old_copy_without_its_ends_keeps_its_class(model, texts):
    copies = [mutated(texts[name][300:-300], 0.1, seed) for seed, name in enumerate(TAIR10)]
    assert model.predict(copies).label.tolist() == list(TAIR10.values())


def test_an_element_is_found_in_fifty_kilobases(model, texts):
    alone, row = model.predict([texts["ATCOPIA78"], dna(30_000, 1) + texts["ATCOPIA78"] + dna(15_000, 2)]).itertuples()
    assert row.label == "LTR/Copia"
    assert alone.evidence_end - alone.evidence_start > 1000
    assert (row.evidence_start - 30_000, row.evidence_end - 30_000) == (alone.evidence_start, alone.evidence_end)


@pytest.mark.parametrize("length", [300, 3000, 50_000])
def test_tandem_repeats_are_named(model, length):
    repeats = [(unit * length)[:length] for unit in ("CA", "TTAGGG", dna(60, 3))]
    assert model.predict(repeats).label.tolist() == ["Simple_repeat", "Simple_repeat", "Satellite"]


def test_random_dna_stays_unknown(model):
    rng = random.Random(0)
    labels = model.predict([dna(round(50 * 200 ** rng.random()), seed) for seed in range(200)]).label
    assert (labels == "Unknown").mean() >= 0.98


def test_the_file_is_small_enough_for_a_wheel(model):
    assert model.path.stat().st_size <= 50e6
