"""``annotate`` masks no host sequence: whatever its composition, and however often the assembly holds it."""

import random
from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement
from element_samples import SMALL, element_records
from samples import ALU, dna, mutated, write_fasta

import pvgenome
from pvgenome.formats import read_contigs
from pvgenome.sequence import decode

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
REAL = {record.id.split("#")[0]: str(record.seq) for record in SeqIO.parse(EXAMPLES / "families.fa", "fasta")}
ARABIDOPSIS = decode(next(read_contigs(EXAMPLES / "genome.fa.gz")).codes)
PLASTID, RRNA = dna(6000, "plastid"), dna(1500, "rRNA")
TANDEM = "Simple_repeat", "Satellite"


@pytest.fixture(scope="module")
def model():
    return pvgenome.load("TEs", device="cpu")


def repeats(model, *texts, fast=False):
    return model.annotate(write_fasta("genome.fa", enumerate(texts)), "out", fast=fast, force=True).repeats


def covered(rows, start=0, end=10**9):
    return int((rows.end.clip(start, end) - rows.start.clip(start, end)).sum())


@pytest.mark.parametrize("gc", [0.15, 0.85])
def test_random_dna_of_any_composition_holds_no_elements(model, gc):
    rows = repeats(model, "".join(random.Random(0).choices("ACGT", [1 - gc, gc, gc, 1 - gc], k=500_000)))
    assert covered(rows[~rows.label.isin(TANDEM)]) < 0.005 * 500_000


def test_short_random_contigs_hold_no_repeats(model):
    assert covered(repeats(model, *(dna(100, seed) for seed in range(1500)))) < 0.005 * 150_000


def test_more_haplotypes_are_masked_no_more_than_one(model):
    haploid = covered(repeats(model, ARABIDOPSIS))
    tetraploid = covered(repeats(model, ARABIDOPSIS, *(mutated(ARABIDOPSIS, 0.01, seed) for seed in range(3))))
    assert 0.8 * haploid < tetraploid / 4 < 1.15 * haploid
    page = Path("out/report.html").read_text()
    assert "single-copy depth is 4.0" in page or "single-copy depth is 3.9" in page
    assert f"GC content is {sum(map(ARABIDOPSIS.count, 'GC')) / len(ARABIDOPSIS):.0%}"[:-2] in page


@pytest.mark.parametrize("spacer", [100, 3000])
def test_an_array_of_a_gene_is_not_masked(model, spacer):
    array = "".join(mutated(REAL["AT1G01300"] + dna(spacer, 1), 0.01, seed) for seed in range(20))
    assert covered(repeats(model, dna(50_000, 2) + array + dna(50_000, 3))) < 0.05 * len(array)


def test_of_a_duplication_only_the_element_is_masked(model):
    block = dna(15_000, 1) + REAL["ATCOPIA78"] + dna(15_000, 2)
    rows = repeats(model, *(dna(30_000, seed + 3) + mutated(block, 0.01, seed) for seed in range(6)))
    assert rows.label.tolist() == ["LTR/Copia"] * 6
    assert covered(rows) == pytest.approx(6 * len(REAL["ATCOPIA78"]), rel=0.1)


def test_a_class_is_not_carried_across_a_repeat_that_gives_no_evidence_for_it(model):
    family = REAL["ATCOPIA78"][2000:2600] + dna(4500, "other family")
    text = "".join(dna(7000 + 900 * seed, seed) + mutated(family, 0.02, seed) for seed in range(14))
    rows = repeats(model, text, fast=True)  # with families, the copies' common ends show that it is one element
    assert 14 * 400 < covered(rows[rows.label == "LTR/Copia"]) < 14 * 2000


def test_alus_that_lie_close_together_are_sines_each_on_its_strand(model):
    copies = [mutated(ALU, 0.08, seed) + dna(seed % 7 * 5, seed) for seed in range(40)]
    cluster = "".join(copies[:20]) + reverse_complement("".join(copies[20:]))
    rows = repeats(model, dna(50_000, 1) + cluster + dna(50_000, 2)).query("label == 'SINE/Alu'")
    middle = 50_000 + len(cluster) // 2
    assert covered(rows[rows.strand == "+"], end=middle) > 0.45 * len(cluster)
    assert covered(rows[rows.strand == "-"], start=middle) > 0.45 * len(cluster)


@pytest.fixture(scope="module")
def own_model(tmp_path_factory):
    """It knows an invented plastid and rRNA."""
    folder = tmp_path_factory.mktemp("hosts")
    hosts = [(f"p{n}#Organelle", mutated(PLASTID[n % 5 * 1000 :][:2000], 0.14, n)) for n in range(100)]
    hosts += [(f"r{n}#rRNA", mutated(RRNA, 0.14, n)) for n in range(40)]
    library = write_fasta(folder / "library.fa", element_records(150) + hosts)
    return pvgenome.train(library, config="TEs", overrides=SMALL, out=folder / "run", device="cpu", report=False)


def test_organelle_contigs_are_named_and_not_masked(own_model, cli):
    contigs = [(f"<b>{n}", mutated(PLASTID[300 * n :] + "CA" * 30 + PLASTID[: 300 * n], 0.03, n)) for n in range(12)]
    genome = write_fasta("genome.fa", [("nuclear", dna(60_000) + PLASTID[:3000] + dna(60_000, 1)), *contigs])
    outcome = cli("annotate", genome, "-o", "out", "--model", own_model.path)
    assert "12 contig(s) are taken for organelles" in outcome.err
    assert set(pvgenome.Annotation(Path("out")).repeats.contig) <= {"nuclear"}
    assert "&lt;b&gt;11." in Path("out/report.html").read_text()
    assert own_model.relabel(write_fasta("in.fa", [("a#Unknown", PLASTID[:900])])).table.new.tolist() == ["Organelle"]


def test_an_rdna_array_is_rrna_with_its_spacers(own_model):
    array = "".join(mutated(mutated(RRNA, 0.04, 99) + dna(2500, "spacer"), 0.005, seed) for seed in range(15))
    rows = repeats(own_model, dna(40_000) + array + dna(40_000, 1))
    assert rows.label.tolist() == ["rRNA"]
    np.testing.assert_allclose(rows[["start", "end"]], [[40_000, 40_000 + len(array)]], atol=200)
