from collections import Counter

import pandas as pd
import pytest

from pvgenome.training._findings import findings

NO_ERRORS = pd.Series([], dtype=int)


def scores(mcc=0.95, low=0.93, kmer=0.8, length_gc=0.1, **test_rows):
    return {
        **{"mcc": mcc, "mcc_interval": [low, 0.99], "kmer_mcc": kmer, "baseline_mcc": length_gc},
        **{"accuracy": 0.97, "rows": 2000, "classes": {name: {"rows": rows} for name, rows in test_rows.items()}},
        "confusion": [[970, 30], [30, 970]],
    }


def test_a_good_model_is_called_so():
    assert findings(scores(a=50, b=50), NO_ERRORS, Counter(a=20, b=900)) == [
        "The model is very good: 1,940 of its 2,000 calls on the test split are right, "
        "and its MCC is 0.950 (95% interval 0.930 to 0.990).",
        "It beats the baselines, 6-mer regression (MCC 0.800) and length and GC alone (MCC 0.100).",
        "It confuses no classes in the test; no class has too few rows.",
    ]


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"mcc": 0.5, "low": 0.4}, "is moderate"),
        ({"mcc": 0.2, "low": 0.1}, "is weak"),
        ({"mcc": 0.5, "low": -0.1}, "not clearly better than chance"),
        ({"kmer": 0.94}, "may be luck"),
        ({"kmer": 0.96}, "baseline beats the network"),
        ({"kmer": None, "length_gc": None}, "No baseline"),
    ],
)
def test_a_doubtful_model_is_not_praised(changes, phrase):
    assert phrase in " ".join(findings(scores(**changes), NO_ERRORS, Counter()))


def test_the_confused_and_the_scarce_classes_are_named():
    confusions = pd.Series({("a", "b"): 9, ("b", "a"): 2})
    test_rows, training_rows = {"a": 50, "b": 4, "c": 9, "d": 9, "e": 0, "unused": 0}, Counter(a=99, b=99, c=19, e=30)
    assert findings(scores(**test_rows), confusions, training_rows)[2] == (
        "Its most frequent errors are a called b (9 of 50) and b called a (2 of 4); it has too few rows of "
        "d (0 to train, 9 to test), c (19 to train, 9 to test), e (30 to train, 0 to test) and 1 more."
    )
