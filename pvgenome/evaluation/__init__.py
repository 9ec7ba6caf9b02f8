"""Scores on labelled data: metrics and baselines. Internal."""

from pvgenome.evaluation._baseline import baselines
from pvgenome.evaluation._evaluate import (
    LabelledSequences,
    Predictions,
    compared,
    labelled_sequences,
    match_classes,
    predict_split,
    split_scores,
)
from pvgenome.evaluation._held_out import Trained, as_tested, scoring_data
from pvgenome.evaluation._metrics import Counts, baseline_verdict, calibration_bins, chance_verdict, mcc

__all__ = [
    "Counts",
    "LabelledSequences",
    "Predictions",
    "Trained",
    "as_tested",
    "baseline_verdict",
    "baselines",
    "calibration_bins",
    "chance_verdict",
    "compared",
    "labelled_sequences",
    "match_classes",
    "mcc",
    "predict_split",
    "scoring_data",
    "split_scores",
]
