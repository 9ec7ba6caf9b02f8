"""The layouts of public benchmarks, and labels that are not classes."""

import gzip
from collections import Counter
from pathlib import Path

import pytest
from Bio.Seq import reverse_complement
from samples import TINY, dna, motif_rows, mutated, write_fasta, write_set, write_table

import pvgenome
from pvgenome import InputError
from pvgenome.config import to_yaml
from pvgenome.planning import find_ranks, make_plan

TRAIN, TEST = motif_rows(range(40), "01"), motif_rows(range(100, 110), "01")


def plan_of(dataset, out=None, **overrides):
    return make_plan(dataset, None, None, None, overrides, out, find_ranks(None, None), resume=out is not None)


def rows_of(dataset, *splits):
    return sorted(row for split in splits for row in dataset.table(split).itertuples(index=False, name=None))


def piped(path, rows, header="seq_{n}|{label}"):
    Path(path).parent.mkdir(exist_ok=True)
    return write_fasta(path, [(header.format(n=n, label=label), text) for n, (text, label) in enumerate(rows)])


def class_folders(folder, rows):
    for n, (text, label) in enumerate(rows):
        Path(folder, label).mkdir(parents=True, exist_ok=True)
        Path(folder, label, f"{n}.txt").write_text(text)
    return Path(folder)


def labelled(labels):
    return write_table(Path("rows.csv"), [(dna(60, n), f'"{label}"') for n, label in enumerate(labels)])


@pytest.mark.parametrize(
    "header",
    ["seq_{n}|{label}", "chr1:{n}-900|+|{label}", "FP{n} TP53_1 :+U; range -249 to 50.|{label}", "s{n}|{label} a note"],
)
def test_the_label_after_the_last_pipe_makes_flat_classes(header):
    plan = plan_of(piped("task.fna", TRAIN, header))
    assert rows_of(plan.dataset, "train", "valid", "test") == sorted(TRAIN)
    assert (plan.scheme.classes, plan.config.model.library) == (["0", "1"], False)


def test_a_name_that_starts_like_a_wicker_code_keeps_its_pipe_label():
    records = [(f"{'RIT_' * (n == 0)}gene{n}|{label}", text) for n, (text, label) in enumerate(TRAIN)]
    assert pvgenome.load_dataset(write_fasta("task.fna", records)).label.tolist() == [label for _, label in TRAIN]


@pytest.mark.parametrize("header", ["gi|{n}|gb|AB{n}.1|", "lcl|contig{n}", "gi|9000{n}", "ENST{n}|protein_coding|"])
def test_a_databases_header_has_no_label(header):
    with pytest.raises(InputError, match="no labelled record"):
        plan_of(piped("genes.fa", TRAIN, header))


def test_a_librarys_own_labels_win_over_a_pipe():
    rows = [(text, ["LTR/Gypsy", "DNA/hAT"][int(label)]) for text, label in TRAIN]
    assert plan_of(piped("library.fa", rows, "f{n}#{label} |rice")).scheme.classes[:2] == ["DNA/hAT", "LTR/Gypsy"]


@pytest.mark.parametrize(
    "write",
    [
        lambda split, rows: piped(f"set/{split}.fna", rows),
        lambda split, rows: piped(f"set/H3K4me1_{split}.fasta", rows),
        lambda split, rows: write_table(Path(f"set/{split}.csv"), rows),
        lambda split, rows: class_folders(f"set/{split}", rows),
    ],
)
def test_a_set_without_a_validation_split_gets_one_from_its_training_split(write, caplog):
    caplog.set_level("INFO", "pvgenome")
    write("train", TRAIN)
    write("test", TEST)
    dataset = plan_of("set").dataset
    assert (rows_of(dataset, "train", "valid"), rows_of(dataset, "test")) == (sorted(TRAIN), sorted(TEST))
    assert Counter(pvgenome.load_dataset("set", split="valid").label) == {"0": 3, "1": 3}
    assert "valid is taken from train: 6 of 40" in caplog.text
    assert plan_of("set", seed=5).dataset.fingerprint() == dataset.fingerprint()
    write("dev", TEST[:4])
    assert rows_of(plan_of("set").dataset, "valid") == sorted(TEST[:4])


def test_near_copies_and_groups_stay_on_one_side_of_the_validation_split():
    write_table(Path("set/test.csv"), TEST)
    rows = [(copy, n % 2) for n in range(40) for copy in (dna(99 + n, n), reverse_complement(dna(99 + n, n))[1:] + "N")]
    write_table(Path("set/train.csv"), rows)
    assert set(pvgenome.load_dataset("set", split="valid").sequence.str.len().value_counts()) == {2}
    write_table(
        Path("set/train.csv"), [(dna(50 + n // 4, n), n % 2, n // 4) for n in range(80)], "sequence,label,group"
    )
    assert set(pvgenome.load_dataset("set", split="valid").sequence.str.len().value_counts()) == {4}


def test_a_class_of_near_copies_is_divided_with_a_warning(caplog):
    write_table(Path("set/test.csv"), TEST)
    write_table(Path("set/train.csv"), [(mutated(dna(200, n % 2), 0.03, n), n % 2) for n in range(40)])
    assert Counter(pvgenome.load_dataset("set", split="valid").label) == {"0": 3, "1": 3}
    assert "flatters the valid score" in caplog.text


def test_three_tables_win_over_fasta_files_beside_them():
    write_set(Path("set"), TRAIN, TEST, TEST)
    piped("set/train.fa", TEST)
    assert rows_of(plan_of("set").dataset, "train") == sorted(TRAIN)


def test_a_folder_of_classes_may_be_unsplit_and_hold_files_as_people_save_them(caplog):
    folder, texts = class_folders("set", TRAIN), [dna(150, seed) for seed in range(200, 204)]
    (folder / "0/wrapped.TXT").write_text(f"{texts[0][:80].lower()}\r\n{texts[0][80:]}\r\n\r\n", "utf-8-sig")
    (folder / "0/packed.txt.gz").write_bytes(gzip.compress(texts[1].encode()))
    write_fasta(folder / "0/several.fa", [("a#LTR", texts[2]), ("b|1", texts[3])])
    for name in ("0/.DS_Store", "0/README.txt", "0/plot.png", "notes.md"):
        (folder / name).write_bytes(b"\0\1")
    assert rows_of(plan_of("set").dataset, "train", "valid", "test") == sorted(TRAIN + [(text, "0") for text in texts])
    assert "skipped: 'README.txt', 'plot.png'" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "is empty"), ("MEEPQSDPSVEPPLSQ", "protein"), (f"{dna(200)}\n{dna(200, 1)}\n", "one sequence or one each")],
)
def test_a_faulty_file_of_a_class_is_named(content, message):
    (class_folders("set", TRAIN) / "1/odd.txt").write_text(content)
    with pytest.raises(InputError, match=rf"odd\.txt.*{message}"):
        plan_of("set")


def test_a_folder_of_data_sets_is_not_taken_for_classes():
    Path("tasks").mkdir()
    for task in ("H3", "H4"):
        piped(f"tasks/{task}/train.fna", TRAIN)
    with pytest.raises(InputError, match=r"lacks train\.csv"):
        plan_of("tasks")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([f"{n % 22 / 10}" for n in range(40)], "measurements: 22 values from 0 to 2.1"),
        ([f"{n % 12 - 5},5" for n in range(120)], "measurements: 12 values from -5.5 to 6.5"),
        (["NA", "NA", *(f"{n % 9 + 1}e-3" for n in range(36))], "measurements: 9 values"),
        (["liver", "brain", "liver;brain", "brain;liver"] * 10, "20 of 40 rows seem to hold several labels"),
        (["a", "b", "a, b", "b|c"] * 10, "20 of 40 rows"),
        (["['a']", "['b']", "['a', 'b']"] * 10, "10 of 30 rows"),
    ],
)
def test_measurements_and_lists_are_refused_unless_they_are_meant_as_classes(labels, message):
    rows = [(dna(60, n), f'"{label}"') for n, label in enumerate(labels)]
    for dataset in (labelled(labels), write_set(Path("set"), rows[:-4], rows[-4:-2], rows[-2:])):
        with pytest.raises(InputError, match=f"{message}.*--set literal_labels=true"):
            plan_of(dataset)
    plan = plan_of("rows.csv", literal_labels=True)
    assert set(plan.dataset.assignment.label) == set(labels)

    Path("older").mkdir()
    Path("older/config.yaml").write_text(to_yaml(plan.config).replace("  literal_labels: true\n", ""))
    assert plan_of("rows.csv", "older").scheme == plan.scheme


@pytest.mark.parametrize(
    ("labels", "warning"),
    [
        (["0.0", "1.0", "2.0"] * 10, ""),
        (["0", "0.5", "1"] * 10, "look like measurements"),
        (list(range(20)) * 6, ""),
        (["T cell, naive", "T cell, memory"] * 10, ""),
        ([n * n % 9973 for n in range(30)] * 3, "look like measurements"),
        (["a;b", "c"] * 10, "several labels"),
        (["LTR/Gypsy", "LTR/Copia", "LTR/Gypsy|LTR/Copia"] * 10, "several labels"),
    ],
)
def test_other_labels_are_classes_with_a_warning_if_they_are_doubtful(labels, warning, caplog):
    assert set(map(str, labels)) <= set(plan_of(labelled(labels)).scheme.classes)
    assert [warning in text for text in caplog.messages if "literal_labels" in text] == [True] * bool(warning)


@pytest.mark.parametrize("labels", [("Foo/Bar", "Baz/Qux"), ("Foo", "Baz")])
def test_a_library_with_invented_classes_is_told_how_to_be_one(labels, caplog):
    caplog.set_level("INFO", "pvgenome")
    assert not plan_of(piped("library.fa", motif_rows(range(40), labels), "f{n}#{label}")).config.model.library
    assert "--config library" in caplog.text


def test_unknown_repeats_in_a_folder_of_splits_are_pointed_out(caplog):
    rows = [(dna(60, n), label) for n, label in enumerate(["LTR/Gypsy", "DNA/hAT", "Unknown"] * 4)]
    plan_of(write_set(Path("set"), rows, rows, rows))
    assert "these are classes too: 'Unknown'" in caplog.text


@pytest.mark.slow
def test_a_run_on_class_folders_is_evaluated_on_the_same_validation_split():
    class_folders("set/train", TRAIN)
    class_folders("set/test", TEST)
    model = pvgenome.train("set", overrides=TINY, epochs=1, progress=False, report=False)
    assert model.evaluate("set", split="valid")["mcc"] == model.info["scores"]["valid"]
    assert model.evaluate("set/test")["rows"] == model.evaluate(piped("test.fna", TEST))["rows"] == 10


def test_groups_count_beside_numbered_labels_under_any_name():
    rows = [(dna(40, n), n % 2, n // 10) for n in range(100)]
    table = plan_of(write_table(Path("own.csv"), rows, "sequence,class,group")).dataset.assignment
    assert table.split.groupby(table.index // 10).nunique().tolist() == [1] * 10
