import numpy as np
import pytest

from camo_datasets.models.margins import log_odds_margins


def test_a_margin_is_finite_and_has_the_sign_of_the_decision():
    margins = log_odds_margins(np.array([0, np.nextafter(0.3, 0), 0.3, 0.5, 1]), 0.3)
    assert np.isfinite(margins).all()
    assert np.sign(margins).tolist() == [-1, -1, 1, 1, 1]
    assert margins[3] == pytest.approx(np.log(7 / 3))


def test_a_held_text_is_on_the_flagged_side_whatever_its_score():
    assert log_odds_margins(np.array([0.2]), 0.5, flagged=np.array([True])) == pytest.approx(np.log(4))


def test_no_answer_has_no_margin():
    assert np.isnan(log_odds_margins(np.array([np.nan]), 0.5)).all()
