import gzip
from pathlib import Path

import pandas as pd
import pytest
from Bio.Seq import reverse_complement
from samples import dna, motif_rows, write_set, write_table

from pvgenome import InputError
from pvgenome._shipped import DATA
from pvgenome.config._schema import MAX_CLASSES
from pvgenome.datasets import announce
from pvgenome.datasets._audit import audit
from pvgenome.datasets._catalogue import BUNDLED, SPLITS, TEB, data_folder
from pvgenome.datasets._locate import locate
from pvgenome.datasets._reading import read_dataset

ROWS = motif_rows(range(6)), motif_rows(range(6, 10)), motif_rows(range(10, 14))


def opened(name, data_dir=None):
    source = locate(name, data_dir)
    return announce(read_dataset(source), source)


def write_teb(folder, entry, rows):
    for split, count in zip(SPLITS, rows, strict=True):
        write_table(folder / f"{split}_{entry.stem}.csv", ((dna(24), n % 2, "x") for n in range(count)), "a,b,c")


@pytest.mark.parametrize("entry", BUNDLED, ids=lambda entry: entry.name)
def test_a_bundled_set_equals_what_pandas_reads(entry):
    dataset = opened(entry.name.lower())
    assert dataset.origin == "bundled"
    for (name, split), rows in zip(dataset.splits.items(), entry.rows, strict=True):
        table = pd.read_csv(DATA / entry.stem / f"{name}_{entry.stem}.csv.gz", dtype=str)
        assert len(table) == rows
        assert list(split.labels) == list(table.label)
        assert "".join("ACGT"[code] for code in split.sequences[rows - 1]) == table.sequence.iloc[-1]


@pytest.mark.parametrize("entry", TEB, ids=lambda entry: entry.name)
def test_each_teb_set_is_found_by_name_in_sub_folders(entry):
    write_teb(Path("store/TEB/some folder"), entry, (4, 2, 2))
    dataset = opened(f"teb:{entry.name.upper()}", "store")
    assert [dataset.class_name(label) for label in dataset.splits["test"].labels] == ["background", entry.element]


def test_only_files_in_the_data_folder_with_its_row_counts_are_teb(caplog):
    caplog.set_level("INFO", "pvgenome")
    folder = data_folder(None)
    write_teb(folder, TEB[0], TEB[0].rows)
    assert [opened(name).origin for name in ("SINEs", "bundled:SINEs", folder)] == ["teb", "bundled", "local"]
    assert caplog.messages[0].startswith("Data: TEB SINEs")
    assert "(not TEB)" in caplog.messages[1]
    write_teb(folder, TEB[0], (4, 2, 2))
    assert opened("SINEs").origin == "local"
    assert "This is not TEB" in caplog.messages[-1]
    (folder / "test_sines.csv").unlink()
    with pytest.raises(InputError, match=r"lacks test_sines\.csv"):
        opened("SINEs")


def test_processed_is_not_taken_for_unprocessed():
    write_teb(data_folder(None), TEB[-1], (4, 2, 2))
    with pytest.raises(InputError, match="pvgenome data download processed"):
        opened("processed")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("teb:SINEs", "pvgenome data download SINEs"),
        ("lines", "train,valid,test}_lines.csv"),
        ("SINES-family", "Did you mean SINE-families"),
        ("bundled:hAT-Ac", "Choose from SINEs, SINE-families"),
    ],
)
def test_a_name_without_files_says_what_to_do(name, message):
    with pytest.raises(InputError, match=message):
        opened(name)


def test_the_gue_layout_plain_or_gzipped_has_the_same_fingerprint():
    plain = opened(write_set(Path("a"), *ROWS))
    Path("b").mkdir()
    for old, new in {"train": "train", "valid": "dev", "test": "TEST"}.items():
        Path(f"b/{new}.csv.gz").write_bytes(gzip.compress(Path(f"a/{old}.csv").read_bytes().replace(b",", b";")))
    assert opened("b").fingerprint() == plain.fingerprint()
    relabelled = [(ROWS[2][0][0], "motif"), *ROWS[2][1:]]
    assert opened(write_set(Path("c"), *ROWS[:2], relabelled)).fingerprint() != plain.fingerprint()


def test_an_ambiguous_folder_is_refused():
    write_table(write_set(Path("a"), *ROWS) / "dev.csv", ROWS[1])
    with pytest.raises(InputError, match="two valid files"):
        opened("a")
    for entry in TEB[:2]:
        write_teb(Path("b"), entry, (2, 2, 2))
    with pytest.raises(InputError, match="several data sets"):
        opened("b")


def test_integer_labels_with_gaps_stay_text_in_order_of_size():
    rows = [(dna(30, n), label) for n, label in enumerate(["10", "2", "007", "-1"])]
    assert opened(write_set(Path("a"), rows, rows, rows)).splits["train"].distinct_labels() == ["-1", "2", "007", "10"]


def test_too_many_classes_and_too_long_a_label_are_refused():
    with pytest.raises(InputError, match="limit of 500 characters"):
        opened(write_set(Path("a"), [(dna(30), "x" * 501)], *ROWS[1:]))
    with pytest.raises(InputError, match="limit of 2,000 classes"):
        opened(write_set(Path("a"), [(dna(30), n) for n in range(MAX_CLASSES + 1)], *ROWS[1:]))


def test_a_clean_set_gets_no_warning():
    assert audit(opened(write_set(Path("a"), *ROWS))) == []


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (ROWS[0][::2], "single class, 'plain'"),
        ([*ROWS[0], (dna(30), "unclassified")], "Rename it"),
        ([("ACGT", "plain"), ("N" * 50, "motif")], "2 of 2 train rows are too short"),
        ([(dna(30), "a"), (dna(30, 1), "b")], "share no label"),
    ],
)
def test_an_unusable_set_is_refused(train, message):
    with pytest.raises(InputError, match=message):
        audit(opened(write_set(Path("a"), train, *ROWS[1:])))


def test_flaws_are_counted():
    train, valid, test = ROWS
    train = [*train, (dna(30, 50), "Plain"), (dna(30, 51), "plain"), (reverse_complement(dna(30, 51)), "motif")]
    warnings = "\n".join(audit(opened(write_set(Path("a"), train, [*valid, ("ACGT", "plain")], test))))
    assert "1 of 5 valid rows are too short" in warnings
    assert "1 of 3 classes are missing from the test split ('Plain')" in warnings
    assert "2 labels differ from another only in letter case" in warnings
    assert (
        "1 sequence(s) appear under two or more labels, counting both strands: 2 rows, the first being record 8"
        in warnings
    )
