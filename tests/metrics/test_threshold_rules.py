import numpy as np
import pytest

from fecli.metrics.roc import Ranking
from fecli.metrics.threshold_rules import ThresholdRule

# Each rule as a value to maximise, from the weights of hits, false alarms, misses and the rest.
AIMS = {
    "f1": lambda tp, fp, fn, tn: tp / (2 * tp + fp + fn),
    "cost=2:7": lambda tp, fp, fn, tn: -2 * fp - 7 * fn,
    "fpr=0.2": lambda tp, fp, fn, tn: tp + fp if fp <= 0.2 * (fp + tn) else -1,
    "recall=0.8": lambda tp, fp, fn, tn: tn + fn if tp >= 0.8 * (tp + fn) else -1,
    "precision=0.7": lambda tp, fp, fn, tn: tp if tp >= 0.7 * (tp + fp) else 0,
}


@pytest.mark.parametrize("text", AIMS)
def test_no_other_threshold_serves_the_rule_better(text):
    random = np.random.default_rng(0)
    for _ in range(30):
        truth = np.arange(40) % 3 == 0
        scores, weights = (random.normal(size=40) + truth).round(1), random.random(40)
        found = ThresholdRule.parse(text).threshold(Ranking.of(truth, scores, weights))
        cells = [2 * (scores < cut) + ~truth for cut in (found, np.inf, *scores)]
        own, *others = (AIMS[text](*np.bincount(each, weights, 4)) for each in cells)
        assert own == pytest.approx(max(others))
