"""Which data is a tree of labels or a repeat library, and how stored runs keep their classes."""

from pathlib import Path

import pytest
from samples import dna, write_fasta, write_set, write_table

from pvgenome import InputError
from pvgenome.config import resolve, to_yaml
from pvgenome.planning import find_ranks, make_plan

CELLS = ["B cell"] * 16 + ["CD4+/CD8+"] * 16 + ["CD4+/CD25+"] * 8
REPEATS = ["LTR/Gypsy"] * 16 + ["DNA/hAT"] * 16 + ["LTR/Copia"] * 8


def plan_of(dataset, preset=None, out=None, **overrides):
    return make_plan(dataset, None, None, preset, overrides, out, find_ranks(None, None), resume=out is not None)


def rows(labels):
    return [(dna(80, seed), label) for seed, label in enumerate(labels)]


def table(labels):
    return write_table(Path("rows.csv"), rows(labels))


def fasta(labels):
    return write_fasta("rows.fa", [(f"r{n}#{label} n={n}", text) for n, (text, label) in enumerate(rows(labels))])


def folder(labels):
    return write_set(Path("set"), *[rows(labels)] * 3)


@pytest.mark.parametrize("preset", [None, "promoter"])
@pytest.mark.parametrize(
    ("write", "labels"),
    [
        (table, CELLS),
        (folder, CELLS),
        (fasta, CELLS[16:]),
        (fasta, ["promoter", "enhancer"] * 9),
        (fasta, ["P", "N"] * 9),
        (table, ["NA", "N/A", "mixture"] * 9),
        (table, ["LINE", "SINE"] * 9),
    ],
)
def test_a_slash_or_a_hash_alone_makes_no_tree_and_no_library(write, labels, preset):
    plan = plan_of(write(labels), preset)
    assert (plan.scheme.classes, plan.scheme.tree, plan.scheme.threshold) == (sorted(set(labels)), False, 0)
    assert (plan.config.model.library, plan.config.model.widths) == (
        False,
        resolve(preset or "default", {}).model.widths,
    )


@pytest.mark.parametrize("preset", [None, "default"])
@pytest.mark.parametrize("write", [table, fasta])
def test_classes_of_repeats_make_a_library(write, preset):
    plan = plan_of(write(REPEATS), preset)
    assert plan.scheme.classes == ["DNA/hAT", "LTR", "LTR/Gypsy", "background"]
    assert (plan.scheme.tree, list(plan.scheme.reported_as_unknown)) == (True, ["background"])
    assert plan.config.model.widths == resolve(preset or "library", {}).model.widths


def test_the_user_can_say_what_the_labels_are(caplog):
    caplog.set_level("INFO", "pvgenome")
    plan_of(table(CELLS))
    assert "--set label_tree=true" in caplog.text
    assert plan_of(table(CELLS), label_tree=True).scheme.nodes == ["B cell", "CD4+", "CD4+/CD8+"]
    assert plan_of(table(CELLS), "library").scheme.classes == ["B cell", "CD4+", "CD4+/CD8+", "background"]
    assert plan_of(table(REPEATS), label_tree=False).scheme.classes == sorted(set(REPEATS))
    assert plan_of(folder(REPEATS)).scheme.tree


def test_a_run_of_data_version_1_resumes_with_its_labels_and_splits():
    labels = ["DNAnona/Tourist", "CD4+/CD8+", "NA", "LINE/L1(+)", "MITE/DTT?"] * 12
    old = plan_of(fasta(labels), translate=True)
    Path("run").mkdir()
    text = to_yaml(old.config).replace("  data_version: 3\n", "").replace("  label_tree: null\n", "")
    assert "data_version" not in text
    Path("run/config.yaml").write_text(text)

    for preset in (None, "run/config.yaml"):
        plan = plan_of("rows.fa", preset, "run")
        assert plan.scheme.classes == ["CD4+/CD8+", "DNA/TcMar", "DNA/Tourist", "LINE/L1(+)", "NA", "background"]
        assert plan.dataset.fingerprint().startswith("7c31940da70cfae8")  # as release 0.1.0 computed it
    with pytest.raises(InputError, match="Leave out data_version"):
        plan_of("rows.fa", data_version=1)
    new = plan_of("rows.fa", "run/config.yaml")
    assert new.scheme.classes == ["CD4+/CD8+", "DNA/PIF-Harbinger", "DNA/TcMar", "LINE/L1", "background"]
