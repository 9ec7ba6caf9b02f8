"""``annotate`` loses nothing that it did not write, and never mixes the work of two runs."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from samples import dna, write_fasta

import pvgenome
from pvgenome.stored import WorkFolder

pytestmark = pytest.mark.slow

RESULTS = "masked.fa", "repeats.gff3", "repeats.bed", "summary.tsv", "report.html"
FIRST, SECOND = dna(900, 1) + "CA" * 50 + dna(900, 2), dna(500, 3) + "GATA" * 25 + dna(1300, 4)
RUN = "annotate", "genome.fa", "-o", "out"


@pytest.fixture(autouse=True)
def genome(own_folders):
    return write_fasta("genome.fa", [("chr1", FIRST)])


def contents(folder="out"):
    return {name: Path(folder, name).read_bytes() for name in RESULTS if Path(folder, name).exists()}


@contextmanager
def midway(action):
    """Does that when a run has found a part's repeats, and has not yet written its results."""
    save, done = WorkFolder.save, []

    def saving(folder, name, result):
        save(folder, name, result)
        if name.startswith("finding repeats") and not done:
            done.append(True)
            action()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WorkFolder, "save", saving)
        yield


def interrupt():
    raise KeyboardInterrupt


def test_an_edited_result_is_replaced_only_by_force(cli):
    cli(*RUN)
    whole = contents()
    Path("out/summary.tsv").write_text("curated")
    assert "already finished" in cli(*RUN, "--resume").err
    Path("out/report.html").unlink()
    assert cli(*RUN, "--resume").refused("summary.tsv", "edited", "--force")
    assert Path("out/summary.tsv").read_text() == "curated"
    assert cli(*RUN, "--resume", "--force").status == 0
    assert contents() == whole
    Path("out/report.html").unlink()
    assert cli(*RUN, "--resume").status == 0
    assert contents() == whole


def test_a_file_that_appears_during_a_run_stays(cli):
    with midway(lambda: Path("out/repeats.bed").write_text("mine")):
        assert cli(*RUN).refused("repeats.bed", "--force")
    assert cli(*RUN, "--resume").refused("repeats.bed", "--force")
    assert contents() == {"repeats.bed": b"mine"}
    Path("out/repeats.bed").rename("mine.bed")
    assert "Resuming: 1 of 1" in cli(*RUN, "--resume").err


def test_not_even_force_replaces_an_input_or_a_folder_that_is_no_runs(cli, genome):
    Path("out/.work").mkdir(parents=True)
    assert cli(*RUN, "--force").refused(".work", "in the way")
    assert cli("annotate", shutil.copy(genome, "out/masked.fa"), "-o", "out", "--force").refused("is an input")


@pytest.mark.parametrize("records", [[("chr1", SECOND)], [("chr1", FIRST * 2)], [("chr1", FIRST), ("b", "AC")], None])
def test_a_genome_that_changes_during_a_run_is_noticed(cli, genome, records):
    with midway(lambda: write_fasta(genome, records) if records else genome.unlink()):
        assert cli(*RUN).refused("genome.fa was changed or removed")
    assert not contents()
    write_fasta(genome, [("chr1", FIRST)])
    with midway(genome.touch):
        assert cli("annotate", genome, "-o", "other").status == cli(*RUN, "--resume").status == 0
    assert contents() == contents("other")


def test_work_on_other_inputs_is_refused_or_with_force_replaced(cli, genome):
    assert cli(*RUN, "--shard", "1/2").status == 0
    assert cli(*RUN, "--resume", "--library", write_fasta("l.fa", [("a#LTR", dna(99))])).refused("another library")
    model = pvgenome.load("TEs")
    next(model.network.parameters()).data += 1
    with pytest.raises(pvgenome.InputError, match="another model"):
        model.annotate(genome, "out", resume=True)
    write_fasta(genome, [("chr1", SECOND)])
    assert cli(*RUN, "--shard", "2/2").refused("another genome", "--force")
    assert cli(*RUN, "--resume", "--force").status == cli("annotate", genome, "-o", "fresh").status == 0
    assert contents() == contents("fresh")


@pytest.mark.parametrize("changed", ["pvgenome/__main__.py", "data/segmenter.safetensors"])
def test_work_of_other_code_or_another_segmenter_is_done_again(cli, monkeypatch, changed):
    with midway(interrupt):
        assert cli(*RUN).status == 130
    real, root = Path.open, Path(__file__).parents[2]
    monkeypatch.setattr(
        Path, "open", lambda path, *a, **k: real(root / "LICENSE" if path == root / changed else path, *a, **k)
    )
    outcome = cli(*RUN, "--resume")
    assert (outcome.status, "starts afresh" in outcome.err, "Resuming" in outcome.err) == (0, True, False)


@pytest.mark.parametrize("first", ["1/1", "1/2"])
@pytest.mark.parametrize("second", ["resume", "force"])
def test_nothing_finishes_or_restarts_a_folder_beside_a_running_job(cli, genome, first, second):
    def intrude():
        with pytest.raises(pvgenome.InputError, match="Another run"):
            pvgenome.load("TEs").annotate(genome, "out", **{second: True})

    with midway(intrude):
        assert cli(*RUN, "--shard", first).status == 0
    assert cli(*RUN, "--resume").status == 0


def test_shards_run_beside_each_other_and_a_killed_one_holds_no_lock(cli):
    script = "import os, pvgenome.genome._pipeline as a; a.find_in_part = lambda *_: os._exit(9)"
    script += "; import pvgenome.__main__"
    assert subprocess.call([sys.executable, "-c", script, *RUN, "--shard", "1/3"]) == 9
    outcomes = []
    with midway(lambda: outcomes.append(cli(*RUN, "--shard", "2/2"))):
        assert cli(*RUN, "--shard", "1/2").status == outcomes[0].status == 0
    assert cli(*RUN, "--resume").status == 0


@pytest.mark.parametrize(("limit", "name"), [(10_000, "bases"), (50_000, "counting-k-mers"), (None, "masked.fa")])
def test_a_full_disk_is_named_with_its_file(cli, genome, limit, name):
    resource = pytest.importorskip("resource")
    write_fasta(genome, [("chr1", dna(30_000))])
    cli("annotate", genome, "-o", "whole")  # which also compiles, so that numba has nothing to write
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(size=10_000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))

    try:
        with midway(fill):
            fill(limit or before[0])
            outcome = cli(*RUN)
    finally:
        fill(before[0])
    assert outcome.status == 1
    assert re.search(rf"^Error: out.\.work.{name}\S*: File too large\. Free some space", outcome.err, re.MULTILINE)
    assert cli(*RUN, "--resume").status == 0
    assert contents() == contents("whole")


def test_users_names_stay_text_and_match_the_genome(cli):
    family = dna(400, 7)
    write_fasta("genome.fa", [("HG002#1#chr1,é", dna(500, 8) + family + dna(500, 9))])
    cli(*RUN, "--library", write_fasta("library.fa", [("f(1);é%#=SUM(1,2)/@x", family)]))
    assert Path("out/summary.tsv").read_text().splitlines()[1].startswith("'=SUM(1,2)\t'@x\t")
    assert Path("out/repeats.bed").read_text("utf-8").split("\t")[3] == "'=SUM(1,2)/@x"
    row = Path("out/repeats.gff3").read_text("utf-8").splitlines()[1].split("\t")
    assert row[0] == "HG002#1#chr1,é"
    assert row[8] == "ID=pv1;Name=f(1)%3Bé%25;classification=%3DSUM(1%2C2)/@x;family=f(1)%3Bé%25"
    result = pvgenome.load("TEs").annotate("genome.fa", "out", library="library.fa", resume=True)
    assert (result.summary.order[0], result.repeats.label[0]) == ("=SUM(1,2)", "=SUM(1,2)/@x")


def test_the_workflow_builds_one_library_for_several_assemblies():
    pytest.importorskip("snakemake")
    shutil.copy(Path(__file__).parents[2] / "examples/workflow/Snakefile", ".")
    first, second = dna(700, "first"), dna(900, "second")
    for name, copies in {"a": [first] * 25 + [second], "b": [second] * 25 + [first]}.items():
        write_fasta(
            f"{name}.fa", [("chr1", "".join(dna(5000 + 99 * n, f"{name}{n}") + c for n, c in enumerate(copies)))]
        )
    Path("config.yaml").write_text("{one_library: true, genomes: {a: {fasta: a.fa}, b: {fasta: b.fa}}}")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "1"], env=environment, check=True)
    tables = [pvgenome.Annotation(Path("results", name)).families.set_index("family").copies for name in "ab"]
    assert [table.to_dict() for table in tables] == [{"family-1": 25, "family-2": 1}, {"family-1": 1, "family-2": 25}]


def test_the_sharded_workflow_follows_a_changed_genome(cli, genome):
    pytest.importorskip("snakemake")
    shutil.copy(Path(__file__).parents[2] / "examples/workflow/Snakefile", ".")
    Path("config.yaml").write_text("genomes: {mine: {fasta: genome.fa, shards: 2}}")
    assert cli("annotate", genome, "-o", "results/mine").status == 0
    write_fasta(genome, [("chr1", SECOND)])
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "1"], env=environment, check=True)
    assert cli(*RUN).status == 0
    assert contents("results/mine") == contents()
