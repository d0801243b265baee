from collections import Counter

import numpy as np
import pytest

from namkosh.workbench.kappa import compute_fleiss_kappa


def test_kappa_p_value_is_calibrated_for_random_raters():
    rng = np.random.default_rng(0)
    trials = [
        compute_fleiss_kappa(Counter(map(tuple, rng.choice(list("OPL"), (300, 3), p=[0.7, 0.2, 0.1]).tolist())))
        for _ in range(600)
    ]
    for kappas in ([overall for overall, _ in trials], [labels["P"] for _, labels in trials]):
        assert np.std([item.kappa for item in kappas]) == pytest.approx(kappas[0].standard_error, rel=0.1)
        assert np.mean([item.p < 0.05 for item in kappas]) == pytest.approx(0.05, abs=0.025)
