import numpy as np
import pytest

from pvgenome.labels import LabelScheme
from pvgenome.stored._data_version1 import earlier_scheme

CLASSES = ["LTR", "LTR/Gypsy", "DNA/hAT", "RC/Helitron", "tRNA", "Satellite/centr", "Gene", "background"]
LIBRARY = LabelScheme.for_classes(CLASSES, tree=True, library=True)


@pytest.mark.parametrize(
    ("probabilities", "label", "probability"),
    [
        ([0.75, 0.1, 0.05, 0.05, 0.05], "LTR/Copia", 0.75),
        ([0.4, 0.3, 0.1, 0.1, 0.1], "LTR", 0.8),
        ([0.25, 0.25, 0.22, 0.28, 0.0], "LTR", 0.72),
        ([0.1, 0.1, 0.0, 0.4, 0.4], "DNA/hAT", 0.8),
        ([0.3, 0.3, 0.0, 0.2, 0.2], "Unknown", 0.6),
    ],
)
def test_a_call_backs_off_as_far_as_it_must(probabilities, label, probability):
    classes = ["LTR/Copia", "LTR/Gypsy", "LTR", "DNA/hAT/Ac", "DNA/hAT/Tip"]
    calls = LabelScheme.for_classes(classes, tree=True, library=False).calls(np.array([probabilities]))
    assert (calls.labels[0], calls.probabilities[0]) == (label, pytest.approx(probability))


def test_flat_classes_have_no_parents_and_no_threshold():
    scheme = LabelScheme.for_classes(["CD4+/CD8+", "CD4+/CD25+", "Gene"], tree=False, library=False)
    probabilities = np.array([[0.5, 0.4, 0.1], [0.0, 0.0, 1.0]])
    assert scheme.calls(probabilities).labels.tolist() == ["CD4+/CD8+", "Gene"]
    assert scheme.calls(probabilities, 0.7).labels.tolist() == ["Unknown", "Gene"]
    assert not scheme.membership(["CD4+"]).any()


def test_a_library_model_reports_genes_and_background_as_unknown_and_says_why():
    calls = LIBRARY.calls(np.eye(8)[4:])
    assert calls.labels.tolist() == ["tRNA", "Satellite/centr", "Unknown", "Unknown"]
    assert calls.notes == ["", "", "likely host gene", "more like background than like any class"]
    assert calls.nodes.tolist() == CLASSES[4:]
    assert [label for label in [*LIBRARY.nodes, "Unknown"] if LIBRARY.is_element(label)] == [
        *["LTR", "LTR/Gypsy", "DNA", "DNA/hAT", "RC", "RC/Helitron"]
    ]
    assert LIBRARY.reportable()[0] == [0, 1, 2, 3, 4, 5]


def test_older_models_keep_their_rules():
    older = earlier_scheme(CLASSES, library=True, translated=False)
    assert older.calls(np.eye(8)[6:]).labels.tolist() == ["Gene", "Unknown"]
    slashed = earlier_scheme(["CD4+/CD8+", "CD4+/CD25+", "background"], library=False, translated=False)
    assert slashed.calls(np.array([[0.5, 0.4, 0.1], [0, 0, 1]])).labels.tolist() == ["CD4+", "background"]


def test_membership_and_distance_follow_the_tree():
    assert LIBRARY.membership(["LTR", "LTR/Gypsy", "DNA", "LINE"])[:, :4].tolist() == [
        [1, 1, 0, 0],
        [0, 1, 0, 0],
        [0, 0, 1, 0],
        [0, 0, 0, 0],
    ]
    others = ["LTR/Gypsy", "LTR", "LTR/Copia", "DNA", "DNA/hAT"]
    assert [LIBRARY.distance("LTR/Gypsy", other) for other in others] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("label", "node"),
    [
        ("LTR/Gypsy", "LTR/Gypsy"),
        ("RLG", "LTR/Gypsy"),
        ("LTR/Copia", "LTR"),
        ("DNA/hAT-Charlie", "DNA/hAT"),
        ("DNA/DTA", "DNA/hAT"),
        ("DNA/Helitron", "RC/Helitron"),
        ("DNA/TcMar-Tc1", "DNA"),
        ("LINE/L1", ""),
        ("Unknown", ""),
    ],
)
def test_a_label_in_any_vocabulary_finds_its_deepest_node(label, node):
    assert LIBRARY.node_for(label) == node


def test_flat_classes_take_in_their_own_labels_and_the_superfamilies_of_an_order():
    flat = LabelScheme.for_classes(["background", "SINE", "a/b"], tree=False, library=False)
    assert list(map(flat.node_for, ["SINE/tRNA", "RST", "a/b", "a", "LTR/Gypsy"])) == ["SINE", "SINE", "a/b", "", ""]


def test_only_a_scheme_of_partial_labels_credits_a_call_under_the_label():
    calls, truth = np.array([1, 0, 2, 8, 1]), np.array([0, 1, 0, 0, 8])
    assert LIBRARY.credited(calls, truth).tolist() == calls.tolist()
    assert LIBRARY.model_copy(update={"partial_labels": True}).credited(calls, truth).tolist() == [0, 0, 2, 8, 1]


@pytest.mark.parametrize(
    ("classes", "able"),
    [(CLASSES, True), (["LTR/Copia", "LTR/Gypsy", "tRNA", "background"], False), (["LTR/Copia", "DNA/hAT"], False)],
)
def test_a_library_needs_several_orders_and_a_class_for_other_dna(classes, able):
    assert LabelScheme.for_classes(classes, tree=True, library=True).classifies_libraries == able
