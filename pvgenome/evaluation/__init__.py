"""Scores on labelled data: metrics and baselines. Internal."""

from pvgenome.evaluation._baseline import baselines
from pvgenome.evaluation._evaluate import (
    LabelledSequences,
    Predictions,
    labelled_sequences,
    predict_split,
    split_scores,
)
from pvgenome.evaluation._held_out import as_tested
from pvgenome.evaluation._metrics import Counts, baseline_verdict, calibration_bins, chance_verdict, mcc
from pvgenome.evaluation._regression import (
    pearson,
    predicted_values,
    regression_baselines,
    regression_scores,
    regression_verdict,
    spearman,
)
from pvgenome.evaluation._scoring import calibration_rows, compare, evaluate

__all__ = [
    "Counts",
    "LabelledSequences",
    "Predictions",
    "as_tested",
    "baseline_verdict",
    "baselines",
    "calibration_bins",
    "calibration_rows",
    "chance_verdict",
    "compare",
    "evaluate",
    "labelled_sequences",
    "mcc",
    "pearson",
    "predict_split",
    "predicted_values",
    "regression_baselines",
    "regression_scores",
    "regression_verdict",
    "spearman",
    "split_scores",
]
