import numpy as np
import pandas as pd
import pytest
import torch
from Bio.Seq import reverse_complement
from samples import FILES, INPUTS, dna, onehot, with_motif, write_fasta, write_table

import pvgenome
from pvgenome import InputError, analysis, geometry

SEQUENCES = [with_motif(50, 1), dna(44, 2), dna(60, 3)]


def test_a_point_is_what_the_head_classifies(trained):
    table = trained.embed(SEQUENCES)
    x, c = analysis.points(table)
    calls = trained.predict(SEQUENCES)
    probabilities = trained.network.head(torch.tensor(x).float()).div(trained.network.temperature).softmax(-1).detach()
    np.testing.assert_allclose(probabilities, calls.filter(like="p_"), atol=1e-5)
    pd.testing.assert_frame_equal(table[["id", "label", "probability"]], calls[["id", "label", "probability"]])
    assert table["curvature"].tolist() == [-c] * 3 == [trained.network.head.curvature.K] * 3
    assert table["gc"][1] == (SEQUENCES[1].count("G") + SEQUENCES[1].count("C")) / 44


def test_each_chart_holds_the_same_points(trained):
    x, c = analysis.points(trained.embed(SEQUENCES))
    tables = {chart: trained.embed(SEQUENCES, chart=chart) for chart in ("poincare", "hyperboloid", "tangent")}
    for table in tables.values():
        np.testing.assert_allclose(analysis.points(table)[0], x, rtol=1e-9)
    p, sheet, v = (table.filter(like=f"{chart}_").to_numpy() for chart, table in tables.items())
    np.testing.assert_allclose(2 * np.arctanh(np.sqrt(c * (p**2).sum(1))) / np.sqrt(c), np.linalg.norm(v, axis=1))
    np.testing.assert_allclose(sheet[:, 0] ** 2 - (sheet[:, 1:] ** 2).sum(1), 1 / c)


def test_a_long_record_has_the_centroid_of_its_windows_on_either_strand(trained):
    halves = with_motif(60, 1), dna(60, 2)
    whole = "".join(halves)
    x, c = analysis.points(trained.embed([whole, reverse_complement(whole)]))
    windows = trained.network.embed(torch.cat([onehot(half) for half in halves])).detach()
    np.testing.assert_allclose(x, geometry.centroid(windows, c).expand(2, -1), atol=1e-4)


def test_a_record_without_a_point_keeps_its_row(trained):
    table = trained.embed({"a": "", "b": SEQUENCES[0], "c": "N" * 90})
    assert table["label"].tolist() == ["unclassified", "motif", "unclassified"]
    assert np.isnan(analysis.points(table)[0]).all(1).tolist() == [True, False, True]
    assert list(trained.embed([])) == list(trained.embed(["ACG"])) == list(table)


def test_a_euclidean_model_has_flat_points():
    twin = pvgenome.load(FILES / "format1/euclidean")
    assert analysis.points(twin.embed(SEQUENCES))[1] == 0
    with pytest.raises(InputError, match="Euclidean"):
        twin.embed(SEQUENCES, chart="poincare")


def test_the_files_hold_the_table(cli, trained):
    write_fasta("in.fa", [("=1+1#LTR/Copia", SEQUENCES[0]), ("short", "ACGT"), ("NA", SEQUENCES[1])])
    table = trained.embed("in.fa", chart="poincare")
    assert table["given"].tolist() == ["LTR/Copia", "", ""]
    for name in ("out.tsv", "out.csv", "out.npz"):
        assert cli("embed", "in.fa", "--model", trained.path, "--chart", "Poincaré", "-o", name).status == 0
    np.testing.assert_allclose(analysis.points(pd.read_csv("out.tsv", sep="\t"))[0], analysis.points(table)[0], 1e-9)
    assert pd.read_csv("out.csv")["id"][0] == "'=1+1#LTR/Copia"
    with np.load("out.npz") as arrays:
        np.testing.assert_array_equal(arrays["points"], table.filter(like="poincare_"))
        assert (arrays["id"].tolist(), arrays["chart"]) == (table["id"].tolist(), "poincare")
        assert (arrays["label"][1], arrays["curvature"][0]) == ("unclassified", table["curvature"][0])


@pytest.mark.parametrize(("name", "start"), [("map.png", b"\x89PNG"), ("map.SVG", b"<?xml"), ("map.pdf", b"%PDF")])
def test_the_disk_is_drawn_by_a_tables_own_labels(cli, trained, tmp_path, name, start):
    write_table(tmp_path / "in.csv", zip([*SEQUENCES, "AC"], ["$\\frac", "_b", "鼠<&", "d"], strict=True))
    outcome = cli("embed", "in.csv", "--model", trained.path, "--plot", name)
    assert (outcome.status, len(outcome.rows)) == (0, 4)
    assert "its own labels" in outcome.err
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_large_input_is_drawn_by_an_even_sample(cli, trained, monkeypatch):
    monkeypatch.setattr("pvgenome.cli._embeddings._MOST_ON_A_PAGE", 12)
    monkeypatch.setattr("pvgenome.prediction._predict._CHUNK_RECORDS", 7)
    write_fasta("in.fa", [(f"{seed}#Unknown", dna(50, seed)) for seed in range(40)])
    outcome = cli("embed", "in.fa", "--model", trained.path, "--plot", "map.html")
    assert len(outcome.rows) == 40
    assert "12 of 40 records of in.fa, by predicted labels" in outcome.err


def test_mistakes_are_refused(cli, trained):
    good = INPUTS / "p_plain.fa"
    assert cli("embed", good, "--plot", "map.docx").refused("--plot", ".html")
    assert cli("embed", good, "-o", "map.png").refused("--plot map.png")
    assert cli("embed", good, "--plot", "absent/map.png").refused("--plot", "absent")
    assert cli("embed", good, "--chart", "poincarre").refused("poincare")
    write_fasta("short.fa", [("a", "ACGT")])
    assert cli("embed", "short.fa", "--model", trained.path, "--plot", "map.png").refused("nothing to draw")


def test_a_data_set_is_loaded_with_its_class_names():
    rows = pvgenome.load_dataset("SINEs", split="valid")
    assert rows["label"].value_counts().to_dict() == {"SINE": 688, "background": 688}
    assert rows["sequence"].str.fullmatch("[ACGT]{50,}").all()
