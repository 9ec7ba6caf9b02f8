import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from Bio import SeqIO
from Bio.Seq import reverse_complement
from samples import FAMILIES, INPUTS, dna, planted_genome, write_fasta

import pvgenome
from pvgenome.model import Locator
from pvgenome.sequence._alphabet import encode

RECORDS, ROWS = planted_genome({"a": 12, "empty": 0, "b|2": 5, "=c;1": 1}, seed=1)
SINE = FAMILIES["SINE/tRNA"]


@pytest.fixture
def scan(cli, scanner):
    write_fasta("genome.fa", RECORDS)
    return lambda *arguments: cli("scan", *arguments, "--model", scanner.path)


def cells(text):
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]


def test_new_copies_are_found_on_both_strands_with_their_class_and_ends(scanner):
    hits = scanner.scan(dict(RECORDS))
    assert list(zip(hits.contig, hits.label, strict=True)) == [(row[0], row[3]) for row in ROWS]
    assert np.abs(hits[["start", "end"]].to_numpy() - [row[1:3] for row in ROWS]).mean() < 15
    mirrored = scanner.scan({"a": reverse_complement(RECORDS[0][1])})
    assert (len(RECORDS[0][1]) - mirrored.end[::-1]).tolist() == pytest.approx(hits.start[:12].tolist(), abs=32)


def test_contig_ends_are_covered_and_no_hit_reaches_into_a_gap(scanner):
    contigs = {
        "ends": SINE + dna(500) + SINE,
        "only": SINE,
        "gap": dna(90) + SINE + "N" * 3000 + SINE.lower() + dna(99),
    }
    hits = scanner.scan(contigs | {"nothing": "", "short": "ACGT", "unknown": "N" * 500})
    assert hits.contig.tolist() == ["ends", "ends", "only", "gap", "gap"]
    want = [(0, 150), (650, 800), (0, 150), (90, 240), (3240, 3390)]
    assert np.abs(hits[["start", "end"]].to_numpy() - want).max() <= 25
    assert (hits.start[0], hits.end[1], hits.end[3] <= 240, hits.start[4] >= 3240) == (0, 800, True, True)


@pytest.mark.parametrize("bases", [32, 320, 4096])
def test_neither_chunks_nor_neighbours_change_the_track_or_the_hits(scanner, monkeypatch, bases):
    contigs = dict(RECORDS) | {"gap": SINE + "N" * 700 + SINE}
    whole = pd.concat([scanner.scan({name: text}) for name, text in contigs.items()], ignore_index=True)
    monkeypatch.setattr(Locator, "bases_at_once", lambda locator: bases)
    pd.testing.assert_frame_equal(scanner.scan(contigs), whole, atol=1e-4)


def test_the_track_is_that_of_plain_pytorch_on_the_whole_contig(scanner):
    (part,) = scanner.scan_chunks([RECORDS[0][1][:3200]])
    (track,) = part.track()
    locator = pvgenome.load(scanner.path)._trained.locator.double()
    codes = torch.tensor(encode("N" * 640 + RECORDS[0][1][:3200] + "N" * 640))
    want = locator(codes[None]).sigmoid()[0, 20:-20].detach().numpy()
    assert track.value.repeat((track.end - track.start) // 32).to_numpy() == pytest.approx(want, abs=0.0051)


def test_bed_gff3_and_bedgraph_say_the_same_in_their_own_coordinates(scan, scanner):
    hits, bed = scanner.scan("genome.fa"), cells(scan("genome.fa", "--bedgraph", "track.bg").out)
    assert bed == [[c, str(s), str(e), label, str(round(1000 * p)), "."] for c, s, e, label, p in hits.to_numpy()]
    assert scan("genome.fa", "-o", "hits.gff3.gz").status == 0
    text = gzip.decompress(Path("hits.gff3.gz").read_bytes()).decode()
    assert text.startswith("##gff-version 3\n")
    assert [(int(row[3]) - 1, int(row[4])) for row in cells(text)] == list(zip(hits.start, hits.end, strict=True))
    assert ({row[2] for row in cells(text)}, cells(text)[-1][0]) == ({"SINE_element", "DNA_transposon"}, "=c;1")
    track = pd.read_csv("track.bg", sep="\t", names=["contig", "start", "end", "value"])
    for name, text in RECORDS:
        runs = track[track.contig == name]
        assert [0, *runs.end] == [*runs.start, len(text)]


@pytest.mark.skipif(not (shutil.which("bedtools") and shutil.which("gt")), reason="needs bedtools and GenomeTools")
def test_bedtools_and_genometools_accept_the_outputs(scan):
    scan("genome.fa", "-o", "hits.bed", "--bedgraph", "track.bg")
    scan("genome.fa", "-o", "hits.gff3")
    subprocess.run(["gt", "gff3validator", "-typecheck", "so", "hits.gff3"], check=True)

    def bedtools(*arguments):
        return cells(subprocess.run(["bedtools", *arguments], check=True, capture_output=True, text=True).stdout)

    assert len(bedtools("merge", "-i", "hits.bed")) == len(ROWS)
    assert len(bedtools("merge", "-i", "track.bg")) == len(RECORDS)
    assert len(bedtools("intersect", "-f", "1", "-r", "-a", "hits.bed", "-b", "hits.gff3")) == len(ROWS)


def test_shards_make_up_the_whole_with_distinct_ids(scan):
    shards = [cells(scan("genome.fa", "--format", "gff3", "--shard", f"{i}/5").out) for i in range(1, 6)]
    rows = [row for shard in shards for row in shard]
    assert [row[:5] for row in rows] == [row[:5] for row in cells(scan("genome.fa", "--format", "gff3").out)]
    assert len({row[8].split(";")[0] for row in rows}) == len(ROWS)


def test_a_higher_threshold_only_removes_hits(scanner):
    hits = scanner.scan(dict(RECORDS))
    middle = hits.score.sort_values().iloc[8:10].mean()
    stricter = scanner.scan(dict(RECORDS), threshold=middle)
    pd.testing.assert_frame_equal(stricter, hits[hits.score > middle].reset_index(drop=True), atol=1e-5)


def test_mistakes_are_named_and_leave_no_output(scan, cli, trained):
    assert scan(INPUTS / "p_duplicate_ids.fa", "-o", "hits.bed", "--bedgraph", "track.bg").refused("duplicate contig")
    assert scan("genome.fa", "-o", "hits.bed", "--bedgraph", "./hits.bed").refused("a file of its own")
    assert scan("genome.fa", "--bedgraph", "genome.fa").refused("is an input")
    assert scan("genome.fa", "--format", "gtf").refused("gff3")
    assert cli("scan", "genome.fa", "--model", trained.path).refused("has not learned to scan", "--background")
    assert [path.name for path in Path().iterdir()] == ["genome.fa"]


@pytest.mark.slow
def test_the_shipped_model_finds_sines_in_flanking_dna_and_nothing_in_simple_repeats():
    records = SeqIO.parse(INPUTS.parents[2] / "examples/seqs.fasta", "fasta")
    sines = [str(record.seq) for record in records if record.id.startswith("SINE")]
    genome = "".join(dna(900, n) + "CA" * 80 + "A" * 120 + dna(400, -n) + sine for n, sine in enumerate(sines, 1))
    hits = pvgenome.load("SINEs").scan(genome)
    ends = np.cumsum([1580 + len(sine) for sine in sines])
    assert hits.end.tolist() == pytest.approx(ends.tolist(), abs=40)
