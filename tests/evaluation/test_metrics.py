import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import matthews_corrcoef, precision_recall_fscore_support

from pvgenome.evaluation._metrics import confusion_matrix, mcc, mcc_interval, summary


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40))
def test_mcc_equals_scikit_learn(pairs):
    truth, calls = np.array(pairs).T
    assert mcc(confusion_matrix(truth, calls, 4)) == pytest.approx(matthews_corrcoef(truth, calls))


def test_a_constant_predictor_scores_0_and_large_counts_keep_their_precision():
    assert mcc(np.array([[9, 0], [1, 0]])) == mcc(np.array([[990, 0], [10, 0]])) == 0
    assert mcc(np.array([[10**10, 24], [24, 76]])) == pytest.approx(0.76, abs=1e-5)


@pytest.mark.slow
def test_precision_recall_and_the_interval_equal_those_from_the_rows():
    rng = np.random.default_rng(1)
    truth = rng.integers(3, size=400)
    calls = np.where(rng.random(400) < 0.7, truth, rng.integers(3, size=400))
    confusion = confusion_matrix(truth, calls, 3)
    classes = summary(confusion, list("abc"), {})["classes"].values()
    precision, recall, _, rows = precision_recall_fscore_support(truth, calls)
    assert [list(scores.values()) for scores in classes] == pytest.approx(np.array([precision, recall, rows]).T)
    resampled = [mcc(confusion_matrix(truth[i], calls[i], 3)) for i in rng.integers(400, size=(10_000, 400))]
    assert mcc_interval(confusion) == pytest.approx(np.quantile(resampled, [0.025, 0.975]), abs=0.005)
