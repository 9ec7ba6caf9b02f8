from pathlib import Path

import numpy as np
import pytest
import torch
from Bio import motifs
from Bio.Seq import reverse_complement
from samples import FILES, MOTIF, dna, onehot, with_motif, write_fasta
from tangermeme.io import read_meme
from tangermeme.saturation_mutagenesis import saturation_mutagenesis

import pvgenome
from pvgenome.model._spectrum import Spectrum
from pvgenome.sequence._alphabet import encode

STORED = sorted(FILES.glob("format*/*/model.safetensors"))
DIFFERENTIABLE = [path for path in STORED if path.parent.name != "evidence"]  # look-up tables pass no gradient


def each_model(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: "-".join(path.parts[-3:-1]))


def logit(model, sequence, name):
    with torch.no_grad():
        return float(model.network(onehot(sequence))[0, model.classes.index(name)])


@pytest.mark.parametrize("method", ["ism", "ig"])
def test_importance_falls_on_a_planted_motif(trained, method):
    for seed in range(3):
        sequence = with_motif(60, seed + 5000)
        table = trained.explain(sequence, method=method, target="motif")
        assert "".join(table["base"]) == sequence
        inside = table["position"].sub(1 + sequence.index(MOTIF)).between(0, len(MOTIF) - 1)
        assert inside[table["importance"].nlargest(4).index].all()


@pytest.mark.parametrize("path", [*STORED, "SINEs"], ids=lambda path: "-".join(Path(path).parts[-3:-1]) or path)
def test_mutagenesis_is_tangermemes(path):
    model, sequence = pvgenome.load(path), dna(20, 1) + "N" + dna(19, 2)
    table, settings = model.explain(sequence, target=model.classes[1]), {"device": "cpu", "batch_size": 128}
    before, after = saturation_mutagenesis(model.network, onehot(sequence), raw_outputs=True, **settings)
    np.testing.assert_allclose(table[list("ACGT")].T, after[0, ..., 1] - before[0, 1], atol=1e-5)
    theirs = saturation_mutagenesis(model.network, onehot(sequence), target=1, **settings)[0].sum(0)
    np.testing.assert_allclose(table["importance"].drop(20), np.delete(theirs.numpy(), 20), atol=1e-5)


@each_model(DIFFERENTIABLE)
def test_integrated_gradients_sum_to_the_change_in_the_logit(path):
    model, sequence = pvgenome.load(path), with_motif(30, 1) + "NN" + dna(14)
    table = model.explain(sequence, method="ig")
    name = table["class"][0]
    change = logit(model, sequence, name) - logit(model, "N" * len(sequence), name)
    assert table["importance"].sum() == pytest.approx(change, rel=0.01, abs=0.005)
    assert table["importance"][30:32].tolist() == [0, 0]
    assert set(table["note"]) == {""}
    assert all(weight.grad is None for weight in model.network.parameters())


@pytest.mark.slow
def test_integrated_gradients_end_where_the_logit_jumps():
    """fc_radius makes it jump where the first feature leaves 0. With the test above's sequence, none does."""
    model, calls = pvgenome.load(FILES / "format3/busemann"), []

    def count(*_):
        calls.append(None)
        if len(calls) > 600:
            raise TimeoutError

    model.network.head.register_forward_hook(count)
    assert model.explain(dna(57, 5), method="ig").note[0].startswith("inexact")


def test_an_integral_that_stays_incomplete_says_so(trained, monkeypatch):
    for name in ("_NODES", "_FIRST_PIECES", "_MOST_PIECES"):
        monkeypatch.setattr(f"pvgenome.explain._attribution.{name}", 1)
    assert trained.explain(with_motif(60, 1), method="ig")["note"][0].startswith("inexact")


def test_a_counted_kmer_gives_its_attribution_to_its_own_bases_on_either_strand():
    spectrum, codes = Spectrum(3, 1.0, both_strands=True), torch.tensor(encode("CCCCCCCCCCCCAAGCCNCCTTCCCCCCCCTTTT"))
    attribution = torch.zeros(spectrum.width)
    attribution[2], attribution[4**3] = 9, 4  # AAG anywhere, and AAAA inwards from an end
    expected = [*[0] * 12, 1, 1, 1, *[0] * 4, 1, 1, 1, *[0] * 7, 1, 2, 2, 1, 1]
    assert spectrum.attribute_to_bases(codes, attribution).tolist() == pytest.approx(expected)


@pytest.mark.parametrize("method", ["ism", "ig"])
def test_a_long_record_is_explained_whole_on_either_strand(trained, method):
    sequence = dna(139, 1) + MOTIF + dna(10, 2)
    texts = sequence, reverse_complement(sequence)
    one, other = (trained.explain(text, method=method, target="motif") for text in texts)
    assert 139 <= one["importance"].idxmax() < 139 + len(MOTIF)
    assert one["note"][0].startswith("tiled")
    np.testing.assert_allclose(one["importance"], other["importance"][::-1], atol=1e-5)


def test_the_command_writes_a_table_and_a_logo_for_each_record(cli, trained, tmp_path):
    names = ["../up$\\x", "short", "../up$\\x", "chromosome"]
    write_fasta("in.fa", zip(names, [with_motif(40, 1), "ACGT", dna(30), "ACGT" * 25_001], strict=True))
    outcome = cli("explain", "in.fa", "--model", trained.path, "--plot", "logos/new")
    assert [row["position"] for row in outcome.rows] == [*map(str, range(1, 41)), "", *map(str, range(1, 31)), ""]
    assert [outcome.rows[at]["note"].split(":")[0] for at in (40, -1)] == ["too short", "too long"]
    drawn = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.png"))
    assert drawn == ["logos/new/0001_.._up_x.png", "logos/new/0003_.._up_x.png"]


def test_the_meme_file_holds_the_planted_motif(cli, trained):
    assert cli("explain", "--model", trained.path, "--motifs", "found.meme").status == 0
    with Path("found.meme").open() as file:
        consensus = [str(motif.consensus) for motif in motifs.parse(file, "minimal")]
    kmers = {text[at : at + 7] for text in (MOTIF, reverse_complement(MOTIF)) for at in range(6)}
    assert any(kmer in text for kmer in kmers for text in consensus)
    matrices = np.array([np.asarray(matrix).T for matrix in read_meme("found.meme").values()])
    np.testing.assert_allclose(matrices, trained.motifs(), atol=1e-6)


@each_model(STORED)
def test_a_motifs_consensus_is_what_its_filter_answers_most(path):
    model = pvgenome.load(path)
    probabilities, conv = model.motifs(), model.network.blocks[0].conv
    np.testing.assert_allclose(probabilities.sum(-1), 1)
    windows = [
        "".join("ACGT"[base] for base in probabilities[0].argmax(1)),
        *(dna(len(probabilities[0]), n) for n in range(200)),
    ]
    assert conv(torch.cat(list(map(onehot, windows))))[:, 0, len(probabilities[0]) // 2].argmax() == 0


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_gives_the_cpus_points_and_importances(librarian):
    gpu, cpu = (pvgenome.load(librarian.path, device=device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(*(model.embed([dna(90)]).filter(like="pv_") for model in (gpu, cpu)), atol=1e-3)
    for method in ("ism", "ig"):
        tables = (model.explain(dna(90), method=method) for model in (gpu, cpu))
        np.testing.assert_allclose(*(table["importance"] for table in tables), atol=2e-3)


def test_mistakes_are_refused(cli, trained):
    write_fasta("in.fa", [("a", dna(40))])
    assert cli("explain", "in.fa", "--model", trained.path, "--target", "motf").refused("motif")
    assert cli("explain", "in.fa", "--method", "shap").refused("ism, ig")
    assert cli("explain", "in.fa", "--plot", "in.fa").refused("folder")
    assert cli("explain", "in.fa", "--motifs", "in.fa").refused("overwritten")
    assert cli("explain").refused("--motifs")


def test_a_model_with_evidence_explains_a_long_record_in_pieces(te_model, monkeypatch):
    monkeypatch.setattr("pvgenome.explain._explain._LONGEST_SEARCH", 40)
    text, target = dna(80), te_model.classes[0]
    whole, pieces = (te_model.explain(texts, target=target) for texts in ([text], [text[:40], text[40:]]))
    assert whole.importance.to_numpy() == pytest.approx(pieces.importance.to_numpy() / 2, abs=1e-5)
    assert whole.note[0] == "explained in 2 separate pieces of 40 bases"
