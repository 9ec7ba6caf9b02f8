"""``annotate`` with the shipped networks, on real elements planted in random DNA and on a piece of A. thaliana."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Seq import Seq, reverse_complement
from filelock import FileLock
from samples import diverged, dna, mutated, write_fasta

import pvgenome
from pvgenome.genome import _assembly, _pipeline
from pvgenome.genome._results import FAMILY_OUTPUTS, OUTPUTS

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
REAL = {record.id.split("#")[0]: str(record.seq) for record in SeqIO.parse(EXAMPLES / "families.fa", "fasta")}
COPIA, HAT, LINE, GENE = (REAL[name] for name in ("ATCOPIA78", "TAG2", "ATLINE2", "AT1G01300"))
NOVEL, RARE = dna(600, "novel"), dna(900, "rare")
SPACER = 3000
PIECES = {
    "chr1": [COPIA, HAT + reverse_complement(LINE), COPIA[:2500] + HAT + COPIA[2500:], "CA" * 40, dna(171, 1) * 10],
    "chr2": [mutated(NOVEL, 0.05, seed) for seed in range(20)],
    "chr;3": [*(mutated(GENE, 0.03, seed) for seed in range(12)), mutated(RARE, 0.15, 0)],
}
CONTIGS = {
    name: "".join(dna(SPACER, f"{name}{at}") + piece for at, piece in enumerate([*pieces, ""]))
    for name, pieces in PIECES.items()
} | {"gap": "N" * 5000, "tiny": "ACGT"}


def start_of(contig, piece):
    return SPACER + sum(len(text) + SPACER for text in PIECES[contig][:piece])


def at(repeats, contig, position):
    """The row over that base, or None."""
    return next(repeats.query("contig == @contig and start <= @position < end").itertuples(), None)


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in OUTPUTS + FAMILY_OUTPUTS}


def records(path):
    return {record.id: str(record.seq) for record in SeqIO.parse(path, "fasta")}


@pytest.fixture(scope="module", autouse=True)
def small_parts():
    """So that the genome has several, and elements lie across their edges."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_assembly, "_PART_SIZE", 2**15)
        yield


@pytest.fixture(scope="module")
def model():
    return pvgenome.load("TEs", device="cpu")


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    return write_fasta(tmp_path_factory.mktemp("genome") / "genome.fa", CONTIGS.items())


@pytest.fixture(scope="module")
def result(model, genome):
    return model.annotate(genome, genome.parent / "out")


@pytest.fixture(scope="module")
def fast(model, genome):
    return model.annotate(genome, genome.parent / "fast", fast=True)


def test_an_element_is_one_row_with_its_class_and_strand(fast):
    row = at(fast.repeats, "chr1", SPACER + 2500)
    assert (row.label, row.strand, row.family) == ("LTR/Copia", "+", "")
    assert (row.start, row.end) == pytest.approx((SPACER, SPACER + len(COPIA)), abs=64)


@pytest.mark.parametrize("run", ["fast", "result"])
def test_neighbours_and_nested_elements_have_rows_of_their_own(request, run):
    repeats, first, second = request.getfixturevalue(run).repeats, start_of("chr1", 1), start_of("chr1", 2)
    places = [first + 1500, first + len(HAT) + 1000, second + 1500, second + 4000, second + len(HAT) + 3500]
    rows = [at(repeats, "chr1", place) for place in places]
    assert [row.label for row in rows] == ["DNA/hAT", "LINE/L1", "LTR/Copia", "DNA/hAT", "LTR/Copia"]
    assert [row.strand for row in rows] == ["-", "-", "+", "-", "+"]
    # The model knows this hAT only by its transposase, which ends at base 2,200 of 3,331. So does its row.
    assert (rows[3].start, rows[3].end) == pytest.approx((second + 2500, second + 2500 + 2300), abs=64)
    assert rows[2].end == rows[3].start
    assert rows[3].end <= rows[4].start <= second + 2500 + len(HAT)  # what no evidence reaches may be Unknown


def test_tandem_repeats_are_named(result):
    assert [at(result.repeats, "chr1", start_of("chr1", piece) + 30).label for piece in (3, 4)] == [
        "Simple_repeat",
        "Satellite",
    ]


def test_the_repeated_domain_of_a_protein_is_no_satellite(model):
    unit = GENE[300:420]
    gene = GENE[:420] + unit * 8 + GENE[420:]
    assert "*" not in Seq(gene[:-3]).translate()
    path = write_fasta("gene.fa", [("coding", dna(3000, 1) + gene + dna(3000, 2))])
    assert "Satellite" not in set(model.annotate(path, "out").repeats.label)


def test_a_new_family_is_found_by_its_copies_and_a_gene_family_is_not(result):
    masked = records(result.folder / "masked.fa")
    lower = {name: np.array([base.islower() for base in text]) for name, text in masked.items()}
    copies = np.concatenate([np.arange(600) + start_of("chr2", piece) for piece in range(20)])
    assert lower["chr2"][copies].mean() > 0.95
    assert np.delete(lower["chr2"], copies).mean() < 0.01
    assert result.repeats.query("contig == 'chr2'").label.tolist() == ["Unknown"] * 20
    genes = np.array([lower["chr;3"][start_of("chr;3", piece) :][: len(GENE)] for piece in range(12)])
    assert genes.any(1).sum() <= 3  # their copy number outweighs the rest where no protein profile reaches
    assert genes.mean(1).max() < 0.25


def test_the_files_agree(result):
    masked, repeats = records(result.folder / "masked.fa"), result.repeats
    assert (result.folder / "masked.fa").read_text().upper() == (result.folder.parent / "genome.fa").read_text().upper()
    bed = pd.read_csv(result.folder / "repeats.bed", sep="\t", names=list(repeats.columns[:6]))
    pd.testing.assert_frame_equal(
        bed.drop(columns="score"), repeats.drop(columns=["score", "family"]), check_dtype=False
    )
    for name, text in masked.items():
        depth = np.zeros(len(text), int)
        for row in repeats[repeats.contig == name].itertuples():
            depth[row.start : row.end] += 1
        assert depth.tolist() == [base.islower() for base in text]
    summary, bases = result.summary, (repeats.end - repeats.start).groupby(repeats.label)
    summary.index = (summary.order + "/" + summary.superfamily).str.rstrip("/")
    assert (summary.bases.to_dict(), summary["count"].to_dict()) == (bases.sum().to_dict(), bases.size().to_dict())
    assert summary.percent.tolist() == pytest.approx(100 * summary.bases / sum(map(len, masked.values())), abs=1e-4)


@pytest.mark.skipif(
    not all(map(shutil.which, ["bedtools", "samtools", "gt"])), reason="needs bedtools, samtools and gt"
)
def test_other_tools_accept_the_files(result):
    folder = Path(shutil.copytree(result.folder, "out"))
    for command in [
        "gt gff3validator -typecheck so repeats.gff3",
        "samtools faidx masked.fa",
        f"bedtools maskfasta -soft -fi {result.folder.parent / 'genome.fa'} -bed repeats.bed -fo theirs.fa",
    ]:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    assert records(folder / "theirs.fa") == records(folder / "masked.fa")


def test_scan_gives_the_same_hits_and_its_shards_join(cli, fast, genome):
    cli("scan", genome, "--model", "TEs", "-o", "hits.bed", "--bedgraph", "track.bedgraph")
    assert Path("hits.bed").read_bytes() == (fast.folder / "repeats.bed").read_bytes()
    track = pd.read_csv("track.bedgraph", sep="\t", names=["contig", "start", "end", "value"])
    assert at(track, "chr2", start_of("chr2", 5) + 300).value > 0.5 > at(track, "chr2", start_of("chr2", 5) - 999).value
    assert "gap" not in set(track.contig)
    joined = "".join(cli("scan", genome, "--model", "TEs", "--format", "gff3", "--shard", f"{i}/2").out for i in (1, 2))
    rows = [line.split("\t")[:8] for line in joined.splitlines() if line[0] != "#"]
    whole = [line.split("\t")[:8] for line in (fast.folder / "repeats.gff3").read_text().splitlines()[1:]]
    assert sorted(rows) == sorted(whole)
    assert joined.count("##gff-version") == joined.startswith("##gff-version") == 1


def test_a_library_names_families_and_classifies_its_unknown_ones(cli, genome):
    library = [("rare;<b>#DTH", reverse_complement(RARE)), ("onsen#Unknown", COPIA), ("gene#Unknown", GENE)]
    outcome = cli("annotate", genome, "-o", "out", "--library", write_fasta("library.fa", library))
    assert "1 got one, and 1 are likely host genes" in outcome.err
    assert "The likely host genes: 'gene'." in outcome.err
    repeats = pvgenome.Annotation(Path("out")).repeats
    (rare,) = repeats[(repeats.contig == "chr;3") & (repeats.family != "")].itertuples()
    assert (rare.family, rare.label, rare.strand) == ("rare;<b>", "DNA/PIF-Harbinger", "-")
    assert (rare.start, rare.end) == pytest.approx((start := start_of("chr;3", 12), start + len(RARE)), abs=15)
    copia = at(repeats, "chr1", SPACER + 2500)
    assert (copia.family, copia.label) == ("onsen", "LTR/Copia")
    assert (copia.start, copia.end) == pytest.approx((SPACER, SPACER + len(COPIA)), abs=2)


def test_with_their_families_nested_elements_are_cut_at_their_ends(model, genome):
    repeats, start = model.annotate(genome, "out", library=EXAMPLES / "families.fa").repeats, start_of("chr1", 2)
    rows = repeats.query("contig == 'chr1'")[3:6]
    assert rows.family.tolist() == ["ATCOPIA78", "TAG2", "ATCOPIA78"]
    ends = np.cumsum([start, 2500, len(HAT), len(COPIA) - 2500])
    assert [*rows.start, rows.end.iloc[-1]] == pytest.approx(ends, abs=10)


def test_a_copy_with_a_long_deletion_and_insertion_is_one_row_with_its_ends(model):
    families, text, truth = [dna(800, f"family{number}") for number in range(100)], "", []
    for number, family in enumerate(families):
        copy = diverged(family[:250] + family[290:550] + dna(25, number) + family[550:], 0.1, number)
        text += dna(1000, f"spacer{number}")
        truth.append((len(text), len(text) + len(copy)))
        text += reverse_complement(copy) if number % 2 else copy
    library = write_fasta("library.fa", [(f"{number}#DNA/hAT", family) for number, family in enumerate(families)])
    rows = model.annotate(write_fasta("genome.fa", [("a", text + dna(1000))]), "out", library=library).repeats
    assert rows.family.tolist() == list(map(str, range(100)))
    assert (abs(rows[["start", "end"]].to_numpy() - truth).max(1) <= 15).sum() >= 95


def test_a_job_array_gives_exactly_the_single_result(cli, result, genome):
    for shard in (3, 1, 2):
        assert cli("annotate", genome, "-o", "out", "--shard", f"{shard}/3", "--threads", 1 + shard % 2).status == 0
        assert not any(Path("out", name).exists() for name in OUTPUTS)
    assert re.search(r"Resuming: (\d) of \1 parts", cli("annotate", genome, "-o", "out", "--resume").err)
    assert contents("out") == contents(result.folder)
    assert not Path("out/.work").exists()


def test_a_killed_run_leaves_no_result_and_is_resumed(cli, model, result, genome, monkeypatch):
    find = _pipeline.find_in_part

    def dying(*arguments):
        if arguments[-1] >= 2:
            raise KeyboardInterrupt
        return find(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(_pipeline, "find_in_part", dying)
        with pytest.raises(KeyboardInterrupt):
            model.annotate(genome, "out")
    assert not any(Path("out", name).exists() for name in OUTPUTS)
    assert cli("annotate", genome, "-o", "out").refused("unfinished", "--resume")
    assert cli("annotate", genome, "-o", "out", "--resume", "--threshold", 0.9).refused("another threshold")
    assert "Resuming: 2 of" in cli("annotate", genome, "-o", "out", "--resume").err
    assert contents("out") == contents(result.folder)
    assert "already finished" in cli("annotate", genome, "-o", "out", "--resume").err
    assert cli("annotate", genome, "-o", "out").refused("already holds masked.fa")


def test_a_file_as_people_save_it_gives_the_same_result(model):
    text = dna(500, 1) + "RYNN--" + HAT + dna(500, 2)
    lines = [text[at : at + 70] for at in range(0, len(text), 70)]
    Path("clean.fa").write_text(">é a <note>\n" + "\n".join(lines) + "\n>empty\n", encoding="utf-8")
    messy = "\ufeff>é a <note>\r\n" + " \r\n\r\n".join(lines).lower() + "\r\n; a comment\r\n>empty"
    Path("messy.fa").write_bytes(gzip.compress(messy.encode()))
    clean, messy = (model.annotate(f"{name}.fa", name) for name in ("clean", "messy"))
    assert contents("clean") | {"report.html": b""} == contents("messy") | {"report.html": b""}
    (row,) = clean.repeats.itertuples()
    assert records("messy/masked.fa")["é"] == text[: row.start] + text[row.start : row.end].lower() + text[row.end :]


def test_a_genome_without_repeats_has_empty_tables_and_names_stay_text(model):
    result = model.annotate(write_fasta("<b>.fa", [("$x^$", dna(20_000, 3))]), "out")
    assert (len(result.repeats), len(result.summary)) == (0, 0)
    assert "The repeats of &lt;b&gt;.fa" in Path("out/report.html").read_text()


def test_mistakes_are_refused_and_lose_nothing(cli, genome):
    Path("out").mkdir()
    shutil.copy(genome, "out/masked.fa")
    assert cli("annotate", "out/masked.fa", "-o", "out", "--resume").refused("already holds masked.fa")
    assert cli("annotate", genome, "-o", "out/masked.fa").refused("is a file")
    assert Path("out/masked.fa").read_bytes() == genome.read_bytes()
    assert cli("annotate", "missing.fa", "-o", "new").refused("missing.fa does not exist")
    assert cli("annotate", "-", "-o", "new").refused("must be a file")
    assert cli("annotate", genome, "-o", "new", "--model", "SINEs").refused("--model TEs")
    assert cli("annotate", write_fasta("twice.fa", [("a", "ACGT")] * 2), "-o", "new").refused("duplicate contig")
    with FileLock("new/.lock"):
        assert cli("annotate", genome, "-o", "new").refused("Another run")
    assert cli("annotate", write_fasta("once.fa", [("a", "ACGT")]), "-o", "new").status == 0


def test_the_example_workflow_runs(model):
    pytest.importorskip("snakemake")
    folder = Path(shutil.copytree(EXAMPLES, "examples")) / "workflow"
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-m", "snakemake", "--profile", "slurm", "--executor", "local", "--cores", "2"]
    subprocess.run([*command, "--retries", "0", "--set-threads", "shard=1"], cwd=folder, env=environment, check=True)
    plain, with_library = (pvgenome.Annotation(path) for path in sorted(folder.glob("results/*")))
    assert with_library.families.source.tolist().count("library") >= 5
    assert 13 < plain.summary.percent.sum() < 23  # TAIR10 has elements on 23% of this piece, many of them decayed
    assert {"LTR", "DNA", "RC"} <= set(plain.summary.order)
    assert "ATREP3" in set(with_library.repeats.family)
