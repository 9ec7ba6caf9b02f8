import os
import pickle
from pathlib import Path

import pandas as pd
import pytest
import safetensors.torch
import torch
from safetensors import safe_open
from samples import FILES

import pvgenome
from pvgenome import InputError, NotFiniteError
from pvgenome.model._archive import read_archive, write_archive
from pvgenome.model._file import load_model, save_model
from pvgenome.stored._header import FORMAT


@pytest.mark.parametrize("name", sorted(str(path.parent.relative_to(FILES)) for path in FILES.glob("*/*/model.*")))
def test_a_stored_model_still_gives_its_predictions(name):
    """The files in ``files/format*`` stand for what users have stored. Never make them anew."""
    folder = FILES / name
    pvgenome.load(folder, device="cpu").predict(FILES / "format1/sequences.fa").to_csv("got.tsv", sep="\t", index=False)
    got, want = (pd.read_csv(path, sep="\t").drop(columns="note") for path in ("got.tsv", folder / "predictions.tsv"))
    pd.testing.assert_frame_equal(got, want, atol=2e-5, check_dtype=False)


def test_a_stored_locator_still_finds_its_hits():
    want = pd.read_csv(FILES / "format2/scanner/hits.tsv", sep="\t")
    got = pvgenome.load(FILES / "format2/scanner", device="cpu").scan(FILES / "format2/genome.fa")
    pd.testing.assert_frame_equal(got, want, atol=2e-5, check_dtype=False)


def rewritten(trained, change):
    """A model file with a changed header, and checksums that fit it."""
    header, weights = read_archive(trained.path, "pvgenome", "model", FORMAT)
    change(header)
    write_archive(Path("model"), "pvgenome", header, weights)
    return "model"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace('"motif"', '"motiv"'),
        lambda text: text.replace('"threshold": 0.0', '"threshold": 0.5'),
        lambda text: text.replace(f'"format": {FORMAT}', '"format": 2'),
        lambda text: text.replace("header_checksum", "header_checksun"),
    ],
)
def test_the_checksum_covers_the_header(trained, change):
    with safe_open(trained.path, "pt") as file:
        text = change(file.metadata()["pvgenome"])
    safetensors.torch.save_file(safetensors.torch.load_file(trained.path), "model", {"pvgenome": text})
    with pytest.raises(InputError, match="header does not match its checksum"):
        pvgenome.load("model")


def three_classes(header):
    header["classes"] = header["labels"] = header["scheme"]["classes"] = ["a", "b", "c"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(format=99, config="of another shape"), "newer model format 99.*Upgrade"),
        (lambda header: header.update(format="one"), "damaged"),
        (lambda header: header.pop("classes"), "damaged.*classes"),
        (three_classes, "do not fit"),
        (lambda header: header.update(classes=["a", "b"]), "damaged.*label scheme"),
        (lambda header: header.pop("scheme"), "damaged.*scheme"),
        (lambda header: header["config"]["model"].update(window=10**12), "damaged.*window"),
        (lambda header: header["config"]["model"].update(widths=[10**9, 8]), "damaged.*widths"),
        (lambda header: header.update(locator=header["config"]["model"]), "damaged.*locator"),
        # Valid settings, whose network would take 500 GB.
        (lambda h: h["config"]["model"].update(widths=[4096] * 32, kernels=[255] * 32, pools=[1] * 32), "do not fit"),
    ],
)
def test_a_bad_header_is_refused_without_allocating(trained, change, message):
    with pytest.raises(InputError, match=message):
        pvgenome.load(rewritten(trained, change))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-40] + bytes([content[-40] ^ 1]) + content[-39:],
        lambda content: (2**60).to_bytes(8, "little") + content[8:],
        lambda content: content.replace(b"classes", b"\xff\xfeasses"),
    ],
)
def test_a_damaged_file_is_refused(trained, damage):
    Path("model").write_bytes(damage(trained.path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        pvgenome.load("model")


def test_foreign_files_are_refused_and_run_no_code():
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("pickled").write_bytes(pickle.dumps(MakesAFolder()))
    safetensors.torch.save_file({"weight": torch.ones(2)}, "foreign")
    for name in ("pickled", "foreign"):
        with pytest.raises(InputError, match="not a pvgenome model"):
            pvgenome.load(name)
    assert not Path("ran").exists()


def test_weights_that_are_not_finite_are_never_written():
    with pytest.raises(NotFiniteError):
        write_archive(Path("model"), "key", {}, {"weight": torch.tensor([1.0, torch.nan])})
    assert not list(Path().iterdir())


def test_a_saved_file_is_the_same_model_and_follows_the_umask(trained):
    header, network, _ = load_model(trained.path)
    save_model(Path("copy"), header, network.state_dict(), learned=network.learned)
    assert Path("copy").read_bytes() == trained.path.read_bytes()
    Path("plain").touch()
    assert Path("copy").stat().st_mode == Path("plain").stat().st_mode


def test_class_odds_multiply_the_odds_of_a_stored_model(trained):
    name = trained.classes[0]
    path = rewritten(trained, lambda header: header["config"]["model"].update(class_odds={name: 5, "absent": 2}))
    before, after = (pvgenome.load(model).predict(["GATTACA" * 9]).filter(like="p_") for model in (trained.path, path))
    ratios = (after / before).to_numpy()[0]
    assert ratios[0] / ratios[1] == pytest.approx(5, rel=1e-4)
