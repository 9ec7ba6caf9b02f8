"""``data download`` against a local folder that stands in for TEB's."""

import inspect
import shutil
from pathlib import Path
from types import SimpleNamespace

import gdown
import pytest
from samples import dna, write_table

from pvgenome.datasets._catalogue import SPLITS, TEB, TEB_FOLDER, lookup

COPIA = lookup("LTR-Copia", TEB)


@pytest.fixture
def drive(monkeypatch):
    """Replaces gdown's two calls, whose arguments must still fit the real ones."""
    folder = Path("drive/retrotransposons")
    for split, rows in zip(SPLITS, COPIA.rows, strict=True):
        write_table(folder / f"{split}_{COPIA.stem}.csv", ((dna(24), n % 2) for n in range(rows)), "x,y")
    drive = SimpleNamespace(folder=folder, fetched=[], failure=None)
    signatures = inspect.signature(gdown.download_folder), inspect.signature(gdown.download)

    def download_folder(**arguments):
        assert signatures[0].bind(**arguments).arguments["timeout"] > 0
        assert (arguments["id"], arguments["skip_download"]) == (TEB_FOLDER, True)
        return [SimpleNamespace(id=path.name, path=f"{folder.name}/{path.name}") for path in folder.iterdir()]

    def download(**arguments):
        assert signatures[1].bind(**arguments).arguments["timeout"] > 0
        drive.fetched.append(shutil.copy(folder / arguments["id"], arguments["output"]))
        if drive.failure and len(drive.fetched) == 2:
            raise drive.failure

    monkeypatch.setattr(gdown, "download_folder", download_folder)
    monkeypatch.setattr(gdown, "download", download)
    return drive


def downloaded():
    return sorted(path.name for path in Path("downloads").rglob("*") if path.is_file())


def state(cli):
    return next(line for line in cli("data", "list").out.splitlines() if line.startswith("LTR-Copia"))


def test_a_set_is_fetched_once_and_then_listed(cli, drive):
    assert "not downloaded" in state(cli)
    assert cli("data", "download", "ltr-copia").status == 0
    assert downloaded() == ["test_ltr_copia.csv", "train_ltr_copia.csv", "valid_ltr_copia.csv"]
    assert "present" in state(cli)
    assert "already" in cli("data", "download", "LTR-Copia").err
    assert len(drive.fetched) == 3


def test_a_wrong_row_count_leaves_nothing(cli, drive):
    write_table(drive.folder / "test_ltr_copia.csv", [(dna(24), 1)])
    assert cli("data", "download", "LTR-Copia").refused("has 1 rows, not 568")
    assert downloaded() == []


@pytest.mark.parametrize(
    ("failure", "status"), [(ConnectionError("reset"), 2), (TimeoutError("timed out"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_broken_transfer_leaves_nothing(cli, drive, failure, status):
    drive.failure = failure
    assert cli("data", "download", "LTR-Copia").status == status
    assert downloaded() == []


def test_a_missing_or_misspelt_set_is_named(cli, drive):
    assert cli("data", "download", "LINEs").refused("no train_lines.csv")
    assert cli("data", "download", "LTR-Copa").refused("Did you mean LTR-Copia")
