"""What a run's scores mean, in the sentences that open its report."""

from collections import Counter
from typing import Any

import pandas as pd

from pvgenome.evaluation import baseline_verdict, chance_verdict
from pvgenome.plots import short
from pvgenome.sequence import UNCLASSIFIED

_GRADES = {0.9: "very good", 0.7: "good", 0.4: "moderate"}  # by the least MCC that earns each
_BASELINES = {"kmer_mcc": "6-mer regression", "baseline_mcc": "length and GC alone"}
_ENOUGH_TO_TRAIN, _ENOUGH_TO_TEST, _MOST_NAMED = 20, 5, 3


def findings(scores: dict[str, Any], confusions: "pd.Series[int]", training_rows: Counter[str]) -> list[str]:
    """How good the model is, whether it beats the baselines, and where it fails; and why, if it fails wholly.

    ``scores`` are those of the test split. ``confusions`` counts its errors by true and called class, largest first.
    """
    weak_points = f"{_confused(scores, confusions)}; {_scarce(scores, training_rows)}."
    sentences = [_quality(scores), baseline_verdict(scores) or _lead(scores), weak_points, chance_verdict(scores)]
    return list(filter(None, sentences))


def _quality(scores: dict[str, Any]) -> str:
    mcc, (low, high) = round(scores["mcc"], 3), scores["mcc_interval"]
    right = round(scores["accuracy"] * scores["rows"])
    grade = next((word for least, word in _GRADES.items() if mcc >= least), "weak")
    return (
        f"The model is {grade if low > 0 else 'not clearly better than chance'}: "
        f"{right:,} of its {scores['rows']:,} calls on the test split are right, "
        f"and its MCC is {mcc:.3f} (95% interval {low:.3f} to {high:.3f})."
    )


def _lead(scores: dict[str, Any]) -> str:
    """The sentence for a model that no baseline equals."""
    known = {name: scores[key] for key, name in _BASELINES.items() if scores[key] is not None}
    if not known:
        return "No baseline could be fitted to this data."
    rivals = " and ".join(f"{name} (MCC {mcc:.3f})" for name, mcc in known.items())
    is_close = max(known.values()) >= scores["mcc_interval"][0]
    doubt = ", but by so little that it may be luck" * is_close
    return f"It beats the baseline{'s' * (len(known) > 1)}, {rivals}{doubt}."


def _confused(scores: dict[str, Any], confusions: "pd.Series[int]") -> str:
    errors = [
        f"{short(true, 40)} {'left' if called == UNCLASSIFIED else 'called'} {short(called, 40)} "
        f"({count:,} of {scores['classes'][true]['rows']:,})"
        for (true, called), count in zip(confusions.index[:_MOST_NAMED], confusions, strict=False)
    ]
    if not errors:
        return "It confuses no classes in the test"
    return f"Its most frequent {'errors are' if len(errors) > 1 else 'error is'} {_listed(errors)}"


def _scarce(scores: dict[str, Any], training_rows: Counter[str]) -> str:
    sizes = sorted((training_rows[name], row["rows"], name) for name, row in scores["classes"].items())
    scarce = [
        f"{short(name, 40)} ({train:,} to train, {test:,} to test)"
        for train, test, name in sizes
        if train + test and (train < _ENOUGH_TO_TRAIN or test < _ENOUGH_TO_TEST)
    ]
    if not scarce:
        return "no class has too few rows"
    rest = len(scarce) - _MOST_NAMED
    return f"it has too few rows of {_listed(scarce[:_MOST_NAMED] + [f'{rest:,} more'] * (rest > 0))}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
