"""Scores on labelled data: metrics and baselines. Internal."""

from pvgenome.evaluation._baseline import baselines
from pvgenome.evaluation._evaluate import (
    LabelledSequences,
    evaluate_network,
    evaluation_dataset,
    labelled_sequences,
    match_classes,
)
from pvgenome.evaluation._metrics import Counts, baseline_verdict, calibration_bins, mcc

__all__ = [
    "Counts",
    "LabelledSequences",
    "baseline_verdict",
    "baselines",
    "calibration_bins",
    "evaluate_network",
    "evaluation_dataset",
    "labelled_sequences",
    "match_classes",
    "mcc",
]
