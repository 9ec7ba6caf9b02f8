import gzip
import lzma
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from samples import dna, onehot, write_fasta

import pvgenome

GENOME = dna(1000, 5)
HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


@pytest.fixture(scope="module")
def model():
    return pvgenome.load("SINEs", device="cpu")


def vcf(*rows, contig="chr1", genome=GENOME):
    write_fasta("genome.fa", [("chr1", genome[:500].lower() + genome[500:])])
    lines = [f"{contig}\t{position}\t.\t{ref}\t{alt}\t.\tPASS\tDP=3\n" for position, ref, alt in rows]
    Path("calls.vcf").write_text(HEADER + "".join(lines))
    return "calls.vcf"


def other(base):
    return "ACGT"["ACGT".index(base) - 1]


def test_substitutions_insertions_and_deletions_score_as_in_tangermeme(model):
    from tangermeme.variant_effect import deletion_effect, insertion_effect, substitution_effect

    base = GENOME[500]
    rows = (501, base, other(base)), (500, GENOME[499], GENOME[499] + other(base)), (500, GENOME[499:501], GENOME[499])
    assert len({other(base), base, GENOME[499]}) == 3  # so that neither indel can be shifted
    x, change = onehot(GENOME[400:600]), torch.tensor([[0, 100, "ACGT".index(other(base))]])
    effects = [
        substitution_effect(model.network, x, change, device="cpu"),
        insertion_effect(model.network, x, change, device="cpu"),
        deletion_effect(model.network, onehot(GENOME[400:601]), change[:, :2], device="cpu"),
    ]
    expected = [float((after - before).diff()) for before, after in effects]
    table = model.variants(vcf(*rows), "genome.fa", window=200)
    assert np.abs(expected).min() > 1e-3
    assert table.delta_SINE.tolist() == pytest.approx(expected, abs=1e-4)
    assert table.delta_background.tolist() == pytest.approx((-table.delta_SINE).tolist())


def test_every_spelling_of_a_change_gives_one_score(model):
    base, new = GENOME[300], other(GENOME[300])
    rows = [
        (301, base, new),
        (301, base.lower(), new.lower()),
        (299, GENOME[298:303], GENOME[298:300] + new + GENOME[301:303]),
    ]
    table = model.variants(vcf(*rows, (301, base, f"{base}AA,{new}")), "genome.fa")
    assert table.alt.tolist()[3:] == [f"{base}AA", new]
    assert table.delta_SINE.drop(3).nunique() == 1


@pytest.mark.parametrize(
    ("unit", "copies", "start"), [("TA", 11, 300), ("A", 9, 0), ("CAG", 200, 300), ("GATTC", 2, 9)]
)
def test_an_indel_has_one_score_wherever_in_a_repeat_it_is_written(model, unit, copies, start):
    genome, size = GENOME[:start] + unit * copies + GENOME[start:], len(unit)
    places = [
        start,
        start + size * (copies - 1),
        *random.Random(0).choices(range(start, start + size * (copies - 1)), k=4),
    ]
    deletions = [(at + 1, genome[at : at + size + 1], genome[at + size]) for at in places]
    insertions = [(at + 1, genome[at], genome[at : at + size] + genome[at]) for at in places]
    for rows in (deletions, insertions):
        assert len({genome[: at - 1] + alt + genome[at - 1 + len(ref) :] for at, ref, alt in rows}) == 1
        deltas = model.variants(vcf(*rows, genome=genome), "genome.fa").delta_SINE
        assert (deltas.nunique(), deltas.hasnans) == (1, False)


@pytest.mark.parametrize(("code", "first", "wrong"), [*zip("RYSWKMBDHV", "ACCAGACAAA", "CAACAGACGT", strict=True)])
def test_an_iupac_code_matches_the_first_of_its_bases(model, code, first, wrong):
    rows = [(401, ref, "TT") for ref in (first, code, "N", wrong)]
    table = model.variants(vcf(*rows, genome=GENOME[:400] + code + GENOME[401:]), "genome.fa")
    assert table.note.tolist() == ["", "", "", f"REF differs from the genome: it has {code}"]
    concrete = model.variants(vcf(rows[0], genome=GENOME[:400] + first + GENOME[401:]), "genome.fa")
    assert table.delta_SINE[0] == pytest.approx(concrete.delta_SINE[0], abs=1e-5)


@pytest.mark.parametrize("version", ["4.1", "4.2", "4.4", "4.5"])
def test_what_htslib_reads_is_read(model, version):
    import pysam

    base = GENOME[99]
    expected = model.variants(vcf((100, base, other(base))), "genome.fa").delta_SINE[0]
    text = Path(vcf((100, base, other(base)), (100, base, f"{base}[HLA-Q*07:03:410[,.{base},<*>"))).read_text()
    header = f"""{version}
##PEDIGREE=<Child=c,Mother=m,Father=f>
##contig=<ID=chr1>
##INFO=<ID=END,Number=1,Type=Integer,Description="End">
##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth, or \\"cover\\"">
##FORMAT=<ID=PSL,Number=P,Type=String,Description="Phase set list">"""
    Path("calls.vcf").write_text(text.replace("4.2", header))
    with pysam.VariantFile("calls.vcf") as source, pysam.VariantFile("calls.bcf", "wb", header=source.header) as bcf:
        for record in source:
            bcf.write(record)
    for name in ("calls.vcf", "calls.bcf"):
        table = model.variants(name, "genome.fa")
        assert table.delta_SINE[0] == pytest.approx(expected, abs=1e-5)
        assert table.note.tolist() == ["", *["symbolic allele or breakend"] * 3]
    Path("calls.bcf").write_bytes(gzip.decompress(Path("calls.bcf").read_bytes())[:-5])
    with pytest.raises(pvgenome.InputError, match="cut-off BCF"):
        model.variants("calls.bcf", "genome.fa")


def test_at_a_contigs_end_the_window_is_cut(model):
    table = model.variants(
        vcf((1, GENOME[0], other(GENOME[0])), (999, GENOME[998:], GENOME[998])), "genome.fa", window=200
    )
    texts = GENOME[:100], other(GENOME[0]) + GENOME[1:100], GENOME[899:], GENOME[899:999]
    log_odds = [float(model.network(onehot(text)).diff().detach()) for text in texts]
    assert table.delta_SINE.tolist() == pytest.approx(np.diff(log_odds)[::2], abs=1e-4)


@pytest.mark.slow
def test_a_model_that_is_bound_to_positions_keeps_the_variant_in_the_middle(motif_set):
    bound = pvgenome.train(motif_set, config="promoter", epochs=1, out="run", device="cpu", report=False)
    table = bound.variants(vcf((3, GENOME[2], other(GENOME[2]))), "genome.fa")
    texts = ["N" * 28 + GENOME[:2] + base + GENOME[3:32] for base in (GENOME[2], other(GENOME[2]))]
    before, after = (float(bound.network(onehot(text)).diff().detach()) for text in texts)
    assert table.delta_plain[0] == pytest.approx(after - before, abs=1e-4)
    with pytest.raises(pvgenome.InputError, match="bound to the positions"):
        bound.variants("calls.vcf", "genome.fa", window=30)


def test_an_allele_that_cannot_be_scored_keeps_its_row_with_the_reason(cli):
    base = GENOME[99]
    rows = [
        (100, other(base), base),
        (100, base, f"<DEL>,*,{base}[chr2:5[,{other(base)}"),
        (100, base, "."),
        (1001, "A", "C"),
    ]
    outcome = cli("variants", vcf(*rows), "--genome", "genome.fa", "--model", "SINEs")
    assert list(outcome.rows[0]) == ["contig", "position", "id", "ref", "alt", "delta_background", "delta_SINE", "note"]
    assert [(row["alt"], bool(row["delta_SINE"]), row["note"]) for row in outcome.rows] == [
        (base, False, f"REF differs from the genome: it has {base}"),
        ("<DEL>", False, "symbolic allele or breakend"),
        ("*", False, "spanning deletion"),
        (f"{base}[chr2:5[", False, "symbolic allele or breakend"),
        (other(base), True, ""),
        (".", False, "no alternative allele"),
        ("C", False, "the position lies outside the contig"),
    ]
    assert "7 allele(s) read: 1 scored, 6 not" in outcome.err
    renamed = cli("variants", vcf(*rows, contig="1"), "--genome", "genome.fa", "--model", "SINEs")
    assert "no contig named '1'; its names include 'chr1'" in renamed.err


def test_a_file_as_people_save_it_gives_the_same_table(model):
    expected = model.variants(vcf(*((at, GENOME[at - 1], other(GENOME[at - 1])) for at in (100, 200))), "genome.fa")
    text = Path("calls.vcf").read_text()
    samples = text.replace("INFO\n", "INFO\tFORMAT\ta\tb\n").replace("DP=3\n", "DP=3\tGT:X\t0/1:2\t./.\n")
    forms = gzip.compress(text.encode()), text.replace("\n", "\r\n").encode("utf-8-sig"), samples.encode()
    for content in (*forms, text.replace("\n", " \n\n").encode(), lzma.compress(text.encode())):
        Path("saved.vcf").write_bytes(content)
        assert model.variants("saved.vcf", "genome.fa").equals(expected)
    assert model.variants(vcf(), "genome.fa").columns.equals(expected.columns)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chr1\t5\tA\tC\n", "is not VCF"),
        ("", "is not VCF"),
        (HEADER + "chr1 5 . A C . . .\n", "line 3"),
        (HEADER + "chr1\tx\t.\tA\tC\t.\t.\t.\n", "line 3"),
    ],
)
def test_a_broken_file_is_refused(cli, text, cause):
    Path(vcf()).write_text(text)
    assert cli("variants", "calls.vcf", "--genome", "genome.fa", "-o", "out.tsv").refused("calls.vcf", cause)
    assert not Path("out.tsv").exists()
