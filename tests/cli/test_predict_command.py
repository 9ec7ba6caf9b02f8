import csv
import gzip
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
from samples import COMMAND, INPUTS, dna, write_table

PLAIN = INPUTS / "p_plain.fa"


@pytest.fixture
def predict(cli, trained):
    return lambda *arguments: cli("predict", *arguments, "--model", trained.path)


def write_fasta(ids, path="seqs.fa"):
    Path(path).write_text("".join(f">{id_}\n{dna(30, n)}\n" for n, id_ in enumerate(ids)), encoding="utf-8")
    return path


def test_the_command_prints_the_apis_table_and_lines_on_the_model_and_the_counts(predict, trained):
    outcome, table = predict(INPUTS / "p_empty_record.fa"), trained.predict(INPUTS / "p_empty_record.fa")
    assert list(outcome.rows[0]) == list(table.columns)
    assert list(outcome.rows[0].values()) == ["a", "0", "unclassified", "", "", "", "empty sequence"]
    assert float(outcome.rows[1]["p_motif"]) == pytest.approx(table.p_motif[1], abs=1e-6)
    assert outcome.err.splitlines() == [
        f"Model: {trained.path}, trained on the local files of motifs.",
        "2 record(s) read: 1 called, 1 skipped as unclassified (1 empty sequence).",
    ]


def test_the_last_line_counts_the_records_and_says_why_any_was_skipped(predict):
    texts = [dna(50), "ACGT", "N" * 50, dna(60), "ACG"]
    path = write_table(Path("a.csv"), list(enumerate(texts)), "id,sequence")
    assert predict(path, "-o", "out.tsv").err.endswith(
        "5 record(s) read: 2 called, 3 skipped as unclassified (2 too short, 1 mostly N).\n"
    )
    assert predict(path, "--shard", "1/3", "--threshold", 1).err.endswith(
        "2 record(s) read for shard 1/3: 2 called (2 of them as Unknown), 0 skipped.\n"
    )


def test_regions_carry_their_coordinates_in_every_chunk_and_shard(predict):
    Path("genome.fa").write_text(f">1\n{dna(9000)}\n")
    rows = [("1", str(n), str(n + 30), "+-."[n % 3]) for n in range(8400)]
    Path("a.bed").write_text("".join(f"{c}\t{start}\t{end}\tAluY\t0\t{strand}\n" for c, start, end, strand in rows))
    outcome = predict("genome.fa", "--regions", "a.bed", "--shard", "2/2")
    assert list(outcome.rows[0])[-5:] == ["note", "contig", "start", "end", "region_strand"]
    assert [tuple(row.values())[-4:] for row in outcome.rows] == rows[1::2]
    assert {row["id"] for row in outcome.rows} == {"AluY"}
    assert "Warning" not in outcome.err

    Path("a.csv").write_text("strand,chr,start,end\n-,1,11,60\n")
    assert predict("genome.fa", "--regions", "a.csv").refused("--coordinates")
    assert predict("genome.fa", "--coordinates", "1-based").refused("--regions")
    predict("genome.fa", "--regions", "a.csv", "--coordinates", "1-based", "-o", "out.csv")
    assert Path("out.csv").read_text().endswith(",1,10,60,-\n")
    assert predict("genome.fa", "--regions", "a.bed", "--shard", "9000/9000").out.endswith("region_strand\n")


def test_the_default_model_is_the_newest_finished_run_or_else_tes(cli, trained):
    assert "the shipped TEs model" in cli("predict", PLAIN).err
    for age, name in enumerate(["unfinished", "b", "a", "c"]):
        os.utime(shutil.copytree(trained.path.parent, Path("runs", name)) / "metrics.json", (0, 1000 - age))
    Path("runs/unfinished/metrics.json").unlink()
    assert str(Path("runs/b")) in cli("predict", PLAIN).err
    assert "p_SINE" in cli("predict", PLAIN, "--model", "sines").out


def test_duplicate_ids_keep_their_rows_with_a_warning(predict):
    outcome = predict(INPUTS / "p_duplicate_ids.fa")
    assert [row["id"] for row in outcome.rows] == ["a", "a"]
    assert "Warning: 1 record(s) have a duplicate id, such as records 1 and 2" in outcome.err


def test_order_and_duplicates_hold_across_chunks(predict):
    ids = [f"r{n}" for n in range(5000)] + ["r7"]
    outcome = predict(write_fasta(ids))
    assert [row["id"] for row in outcome.rows] == ids
    assert "records 8 and 5001" in outcome.err


def test_no_table_holds_a_formula_and_other_ids_stay_as_written(predict):
    ids = ["=1+1", "+a", "-a", "@a", '"q"', "a,b", "[red]x[/]", "染色体", "NA", "007", "a\\b", "-1", "-"]
    assert [row["id"] for row in predict(write_fasta(ids)).rows] == [f"'{id_}" for id_ in ids[:5]] + ids[5:]
    assert predict("seqs.fa", "-o", "out.CSV").out == ""
    with Path("out.CSV").open(encoding="utf-8", newline="") as file:
        assert [row["id"] for row in csv.DictReader(file)] == [f"'{id_}" for id_ in ids[:4]] + ids[4:]


def test_a_tab_in_an_id_cannot_shift_the_columns(predict):
    assert predict(write_table(Path("a.csv"), [('"a\tb\nc"', dna(30))], "id,sequence")).rows[0]["id"] == "a b c"


def test_a_file_gets_what_stdout_would_and_gz_is_compressed(predict):
    predict(PLAIN, "-o", "out.tsv")
    predict(PLAIN, "-o", "out.tsv.gz")
    assert (
        Path("out.tsv").read_text() == gzip.decompress(Path("out.tsv.gz").read_bytes()).decode() == predict(PLAIN).out
    )


def test_a_late_error_leaves_the_old_output_and_nothing_else(predict):
    with Path(write_fasta(range(5000))).open("a") as file:
        file.write(">bad\nMEEPQLFE\n")
    Path("out.tsv").write_text("old")
    assert predict("seqs.fa", "-o", "out.tsv").refused("seqs.fa, line 10001", "'bad'", "protein")
    assert Path("out.tsv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["out.tsv", "seqs.fa"]


def test_the_output_is_never_an_input_under_any_name(cli, trained):
    shutil.copy(PLAIN, "seqs.fa")
    shutil.copytree(trained.path.parent, "run")
    Path("soft").symlink_to("seqs.fa")
    Path("hard").hardlink_to("seqs.fa")
    for output in ("seqs.fa", "run/../seqs.fa", "soft", "hard", "run/model.safetensors"):
        assert cli("predict", "seqs.fa", "--model", "run", "-o", output).refused("is an input")
    with Path("seqs.fa").open() as stdin:
        assert subprocess.run([*COMMAND, "predict", "-", "-o", "seqs.fa"], stdin=stdin, check=False).returncode == 2
    assert Path("seqs.fa").read_bytes() == PLAIN.read_bytes()


def test_an_output_that_cannot_be_written_is_refused(predict):
    assert predict(PLAIN, "-o", ".").refused("is a folder")
    assert predict(PLAIN, "-o", "absent/out.tsv").refused("absent does not exist")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.slow
def test_a_full_disk_behind_stdout_is_one_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "predict", PLAIN], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == [
        "Error: Output: No space left on device. Free some space, or write elsewhere."
    ]


def test_gzipped_stdin_works_in_an_ascii_locale_and_a_closed_pipe_ends_quietly(trained):
    content = gzip.compress(Path(write_fasta(f"é{n}" for n in range(9000))).read_bytes())
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    Path("seqs.gz").write_bytes(content)
    with subprocess.Popen(["cat", "seqs.gz"], stdout=subprocess.PIPE) as cat:
        command = [*COMMAND, "predict", "-", "--model", trained.path]
        with subprocess.Popen(command, **{**pipes, "stdin": cat.stdout}, env=environment) as process:
            cat.stdout.close()
            assert [process.stdout.readline() for _ in range(2)][1].startswith("é0\t30\t".encode())
            process.stdout.close()
            assert process.stderr.read().count(b"\n") == 1
    assert process.returncode == 0


def test_sigterm_leaves_no_output_behind(trained):
    command = [*COMMAND, "predict", "-", "--model", trained.path, "-o", "out.tsv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while not any(Path().iterdir()):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 143
    assert not any(Path().iterdir())


def test_shards_hold_each_record_once_and_an_empty_one_has_the_header(predict):
    path = write_fasta("abcde")
    whole, shards = predict(path), [predict(path, "--shard", f"{index}/3") for index in (1, 2, 3)]
    assert ["".join(row["id"] for row in shard.rows) for shard in shards] == ["ad", "be", "c"]
    assert float(shards[2].rows[0]["p_motif"]) == pytest.approx(float(whole.rows[2]["p_motif"]), abs=1e-5)
    assert predict(path, "--shard", "7/8").out == whole.out.splitlines(keepends=True)[0]


@pytest.mark.parametrize(("shard", "cure"), [("0/4", "count from 1"), ("5/4", "count from 1"), ("2", "takes I/N")])
def test_a_shard_that_does_not_exist_is_refused(predict, shard, cure):
    assert predict(PLAIN, "--shard", shard).refused(cure)


def test_threads_follow_the_flag_or_else_the_job_and_change_no_row(predict, monkeypatch):
    path, before = write_fasta(range(5000)), torch.get_num_threads()
    many = predict(path, "--threads", 4)
    assert torch.get_num_threads() == 4
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    one = predict(path)
    assert torch.get_num_threads() == 1
    torch.set_num_threads(before)
    assert [row["id"] for row in many.rows] == [row["id"] for row in one.rows]
    assert [float(row["p_motif"]) for row in many.rows] == pytest.approx(
        [float(r["p_motif"]) for r in one.rows], abs=1e-5
    )
