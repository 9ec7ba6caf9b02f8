"""What a user gets from a model with evidence."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from Bio.Seq import reverse_complement
from element_samples import LABELS, SINE, STOPS, element
from samples import FILES, dna, write_fasta

import pvgenome
from pvgenome import InputError
from pvgenome.features import strongest_support
from pvgenome.model import read_archive, write_archive
from pvgenome.prediction import score
from pvgenome.sequence import encode
from pvgenome.stored._header import FORMAT

NEW = {label: element(label, f"new {label}") for label in LABELS}
COPIA, GYPSY, HAT, GENE, _ = NEW.values()


def probabilities(table):
    return table.filter(regex="^p_").to_numpy()


def support(model, texts, order):
    """The evidence for that order, whatever the network makes of it."""
    matches = score(model.network, list(map(encode, texts))).matches
    return strongest_support(matches, np.full(len(matches), model._trained.scheme.nodes.index(order)))


def test_new_members_of_each_family_are_named_with_their_evidence(te_model):
    table = te_model.predict({**NEW, "random": dna(600), "simple": "CAG" * 90}).set_index("id")
    assert table.label.tolist() == [*LABELS[:3], "Unknown", "SINE/tRNA", "Unknown", "Simple_repeat"]
    assert table.best_guess.tolist() == [*LABELS, "background", "Simple_repeat"]
    assert table.evidence.tolist() == ["protein"] * 4 + ["DNA", "composition", "composition"]
    assert table.strand.tolist() == ["+"] * 4 + [""] * 3
    assert table.note["Gene"] == "likely host gene"
    assert table.evidence_start[:4].tolist() == pytest.approx([61] * 4, abs=6)
    assert table.evidence_end[:4].tolist() == pytest.approx([540] * 4, abs=12)
    assert table.loc["random", ["evidence_start", "evidence_end"]].tolist() == [1, 600]


def test_a_call_without_a_match_is_less_sure_and_no_other_is(te_model):
    rows = [encode(text) for text in (COPIA, "CAG" * 90, dna(600))]
    plain, tempered = (score(te_model.network, rows, tempered=on).probabilities for on in (False, True))
    np.testing.assert_array_equal(tempered[[0, 2]], plain[[0, 2]])
    assert tempered[1].argmax() == plain[1].argmax()
    assert tempered[1].max() < plain[1].max()


def test_relabel_names_a_fragment_by_its_relative_in_the_library(te_model, monkeypatch):
    """At full strength, as the fragment is random DNA, which the model is sure of."""
    monkeypatch.setattr(te_model.network, "config", te_model.network.config.model_copy(update={"relatives": 1}))
    whole = element("LTR/Copia", "whole", 900, 60)
    fragment = [("fragment#Unknown", reverse_complement(whole[100:700])), ("other#Unknown", dna(600, "other"))]
    alone = te_model.relabel(write_fasta("alone.fa", fragment)).table
    table = te_model.relabel(write_fasta("both.fa", [*fragment, ("whole#Unknown", whole)])).table
    assert (alone.new.tolist(), table.new.tolist()) == (["Unknown"] * 2, ["LTR/Copia", "Unknown", "LTR/Copia"])
    assert table.loc[0, ["evidence", "family", "strand"]].tolist() == ["relative DNA", "whole", ""]


def test_the_best_guess_is_given_below_the_threshold(te_model):
    (row,) = te_model.predict([COPIA], threshold=1).itertuples()
    assert (row.label, row.best_guess) == ("Unknown", "LTR/Copia")
    assert row.best_guess_probability == te_model.predict([COPIA])["p_LTR/Copia"][0]


@pytest.mark.parametrize("window", [65536, 1024])
def test_the_other_strand_has_the_same_probabilities_and_mirrored_evidence(te_model, monkeypatch, window):
    monkeypatch.setattr(te_model.network, "window", window)
    places = [(60, 90), (700, 20), (1150, 300), (30, 1900), (1100, 1100), (2200, 50)]
    texts = [element("DNA/hAT", f"long{place}", *place) for place in places] + [dna(400) + SINE + dna(50, 1)]
    forward, reverse = te_model.predict(texts), te_model.predict(list(map(reverse_complement, texts)))
    assert forward.note.str.contains("windows").any() == (window == 1024)
    np.testing.assert_array_equal(probabilities(forward), probabilities(reverse))
    assert forward.evidence.tolist() == reverse.evidence.tolist()
    assert (forward.evidence_start + reverse.evidence_end == forward.length + 1).all()
    assert (forward.evidence_end + reverse.evidence_start == forward.length + 1).all()
    assert (forward.strand[0], reverse.strand[0]) == ("+", "-")

    for strand, rows in ((1, texts[:6]), (-1, map(reverse_complement, texts[:6]))):
        found = support(te_model, rows, "DNA")
        assert found.strand.tolist() == [strand] * 6
        starts = np.array([place[strand < 0] for place in places])
        assert [*found.start, *found.end] == pytest.approx([*starts, *(starts + 480)], abs=12)


def test_a_record_depends_neither_on_the_others_nor_on_the_threads(te_model):
    texts, threads = [*NEW.values(), dna(20), dna(5000), "N" * 90, SINE[:128], SINE[:129]], torch.get_num_threads()
    alone = pd.concat([te_model.predict([text]) for text in texts], ignore_index=True).drop(columns="id")
    try:
        for count in (1, 3):
            torch.set_num_threads(count)
            pd.testing.assert_frame_equal(te_model.predict(texts).drop(columns="id"), alone, atol=1e-5)
    finally:
        torch.set_num_threads(threads)


def test_records_of_any_length_get_a_row(te_model):
    long = dna(30_000) + COPIA + dna(20_000, 1)
    table = te_model.predict({"empty": "", "unknown": "N" * 300, "short": dna(20), "long": long}).set_index("id")
    assert table.label[:2].tolist() == ["unclassified"] * 2
    assert (table[:2][["best_guess", "strand", "evidence", "family"]] == "").all(axis=None)
    assert table[:2][["best_guess_probability", "evidence_start", "evidence_end"]].isna().all(axis=None)
    assert probabilities(table[2:]).sum(1) == pytest.approx(1)
    found = support(te_model, [long], "LTR")
    assert [*found.start, *found.end] == pytest.approx([30_060, 30_540], abs=12)


@pytest.mark.parametrize("reference", [False, True])
def test_a_chunk_may_have_no_record_that_can_be_scored(te_model, cli, monkeypatch, reference):
    monkeypatch.setattr("pvgenome.prediction._predict._CHUNK_RECORDS", 2)
    flags = ["--model", te_model.path, *["--reference", write_fasta("own.fa", [("own#DNA/hAT", HAT)])] * reference]
    path = write_fasta("in.fa", [("a", ""), ("b", "N" * 50), ("c", HAT), ("d", "ACG"), ("e", "N")])
    rows = cli("predict", path, *flags).rows
    assert [row["label"] for row in rows] == ["unclassified"] * 2 + ["DNA/hAT"] + ["unclassified"] * 2
    assert [row["evidence_start"].isdigit() for row in rows] == [False, False, True, False, False]
    assert cli("relabel", path, *flags).out.count("#Unknown") == 4
    assert cli("predict", path, *flags, "--shard", "6/6").out == "\t".join(rows[0]) + "\n"


def test_embed_agrees_with_predict(te_model):
    texts = [*NEW.values(), "N" * 30]
    points, calls = te_model.embed(texts), te_model.predict(texts)
    pd.testing.assert_frame_equal(points[["label", "probability"]], calls[["label", "probability"]], atol=1e-5)


def test_mutagenesis_searches_each_mutant_and_integrated_gradients_are_refused(te_model):
    text = SINE[:60]
    table = te_model.explain([text], target="SINE/tRNA")
    mutant = text[:30] + (base := "C" if text[30] == "A" else "A") + text[31:]
    codes = torch.tensor([list(map("ACGT".index, row)) for row in (text, mutant)], dtype=torch.uint8)
    before, after = te_model.network(codes)[:, te_model.classes.index("SINE/tRNA")].tolist()
    assert table[base][30] == pytest.approx(after - before, abs=1e-4)
    with pytest.raises(InputError, match="no integrated gradients"):
        te_model.explain([text], method="ig")


def test_export_is_refused(te_model, cli):
    assert cli("export", "--model", te_model.path, "-o", "model.onnx").refused("look-up tables")
    assert not Path("model.onnx").exists()


def test_a_model_of_your_own_scans_a_genome(te_model, cli):
    genome = write_fasta("genome.fa", [("chr", dna(3000, 1) + COPIA + dna(3000, 2))])
    hits = [line.split("\t") for line in cli("scan", genome, "--model", te_model.path).out.splitlines()]
    ((_, start, end, label, *_),) = hits
    assert label == "LTR/Copia"
    assert (int(start), int(end)) == pytest.approx((3000, 3000 + len(COPIA)), abs=64)


def test_a_call_under_a_partial_label_is_right_and_one_above_a_full_label_is_not(te_model):
    records = [("a#LTR", COPIA), ("b#LTR", GYPSY), ("c#DNA/hAT-Ac", HAT), ("d#LTR", HAT), ("e#LTR/Copia", GYPSY)]
    scores = te_model.evaluate(write_fasta("other.fa", records))
    assert (scores["rows"], scores["accuracy"]) == (5, pytest.approx(0.6))


def test_evaluating_on_the_training_file_repeats_the_runs_scores_though_the_tables_were_refitted(te_model):
    metrics = json.loads(te_model.path.with_name("metrics.json").read_text())
    assert te_model.evaluate(te_model.path.parents[1] / "library.fa") == metrics["test"]
    assert metrics["test"]["accuracy"] > 0.95


@pytest.mark.parametrize(
    "change",
    [
        lambda tensors: tensors.pop("tables.votes"),
        lambda tensors: tensors["tables.states"][-1:].fill_(7),
        lambda tensors: tensors.update({"tables.kmers": tensors["tables.kmers"].bfloat16()}),
    ],
)
def test_a_model_with_damaged_tables_is_refused(te_model, change):
    header, tensors = read_archive(te_model.path, "pvgenome", "model", FORMAT)
    change(tensors := {name: tensor.clone() for name, tensor in tensors.items()})
    write_archive(Path("model"), "pvgenome", header, tensors)
    with pytest.raises(InputError, match="damaged"):
        pvgenome.load("model")


LIBRARY = [
    ("a#Unknown", COPIA),
    ("gene#Unknown", GENE),
    ("b#LTR/unknown", GYPSY),
    ("kept#DNA/hAT", element("Gene", "kept")),
    ("c#DNA/hAT-Charlie", HAT),
    ("d#Unknown", "AT" * 100),
    ("e#Unknown", STOPS + dna(500)),
]


def summary(err):
    rows = [line.split() for line in err.splitlines()]
    after_header = rows[rows.index(["order", "before", "after"]) + 1 :]
    return {row[0]: (int(row[1]), int(row[2])) for row in after_header if len(row) == 3}


def test_relabel_flags_host_genes_and_counts_the_orders(te_model, cli):
    library = write_fasta("in.fa", LIBRARY)
    outcome = cli("relabel", library, "--model", te_model.path, "--report", "calls.tsv", "--keep-genes")
    headers = [line.split()[0][1:] for line in outcome.out.splitlines() if line.startswith(">")]
    wanted = "a#LTR/Copia gene#Unknown b#LTR/Gypsy kept#DNA/hAT c#DNA/hAT-Charlie d#Simple_repeat e#Unknown"
    assert headers == wanted.split()
    report = pd.read_csv("calls.tsv", sep="\t", keep_default_na=False).set_index("name")
    assert report.outcome.tolist() == ["labelled", "unknown", "refined", "kept", "agrees", "labelled", "unknown"]
    assert report.loc["gene", ["best_guess", "evidence", "note"]].tolist() == ["Gene", "protein", "likely host gene"]
    assert summary(outcome.err) == {"LTR": (1, 2), "DNA": (2, 2), "Simple_repeat": (0, 1), "Unknown": (4, 2)}
    assert not list(Path().glob("*host-genes*"))
    assert "2 stay Unknown" in outcome.err
    assert "cannot classify" not in outcome.err


def test_unknown_host_genes_are_left_out_named_and_saved(te_model, cli):
    path = write_fasta("in.fa", LIBRARY)
    outcome = cli("relabel", path, "--model", te_model.path, "--report", "calls.tsv")
    whole = te_model.relabel(path, drop_genes=False).fasta
    assert outcome.out == whole.replace(write_fasta("gene.fa", LIBRARY[1:2]).read_text(), "") != whole
    assert pd.read_csv("calls.tsv", sep="\t").query("outcome == 'dropped'").name.tolist() == ["gene"]
    assert summary(outcome.err)["Unknown"] == (4, 1)
    assert "1 likely host gene(s) were left out, and saved in in.host-genes.fa: 'gene'." in outcome.err
    assert Path("in.host-genes.fa").read_text() == Path("gene.fa").read_text() == te_model.relabel(path).genes


def test_the_saved_genes_lie_beside_the_output_and_replace_nothing(te_model, cli):
    command = "relabel", write_fasta("in.fa", LIBRARY), "--model", te_model.path, "--drop-genes"
    Path("out").mkdir()
    Path("out/new.host-genes.fa").write_text("mine")
    for _ in range(2):
        assert cli(*command, "-o", "out/new.fa.gz").status == 0
    assert {path.name for path in Path("out").iterdir()} == {"new.fa.gz", "new.host-genes.fa", "new.host-genes-2.fa"}
    assert Path("out/new.host-genes.fa").read_text() == "mine"
    assert cli(*command, "--genes", "in.fa").refused("is an input")
    assert cli(*command, "--genes", "genes.fa").status == 0
    assert Path("genes.fa").read_text() == Path("out/new.host-genes-2.fa").read_text()


@pytest.mark.parametrize("model", ["SINEs", FILES / "format1/pv"])
def test_relabel_warns_of_a_model_that_cannot_classify_a_library(cli, model):
    outcome = cli("relabel", write_fasta("in.fa", [("a#Unknown", dna(60))]), "--model", model)
    assert (outcome.status, outcome.err.count("cannot classify a repeat library")) == (0, 1)
