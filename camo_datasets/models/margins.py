"""How far a score is from a threshold, in log-odds, where the effects of several words roughly add up."""

import numpy as np
from numpy.typing import NDArray

# A score is kept this far from 0 and from 1, whose log-odds are infinite. No margin is smaller than this either.
NEAR_CERTAIN = 1e-15


def log_odds(scores: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """The log-odds of scores from 0 to 1. They are finite even for 0 and 1, and NaN stays NaN."""
    clipped = np.clip(scores, NEAR_CERTAIN, 1 - NEAR_CERTAIN)
    return np.log(clipped / (1 - clipped))


def log_odds_margins(
    scores: NDArray[np.float64] | float, threshold: float, flagged: NDArray[np.bool_] | None = None
) -> NDArray[np.float64]:
    """Each score's distance from the threshold, which is positive if its text is flagged and negative if not.

    The sign is set apart from the distance, because the difference of two rounded logarithms can have the wrong one.

    Args:
        scores: Scores for harm, from 0 to 1.
        threshold: The score from which a text is flagged.
        flagged: Which texts are flagged, if something other than the threshold decides that.
    """
    distances = np.abs(log_odds(scores) - log_odds(threshold)) + NEAR_CERTAIN
    is_flagged = scores >= threshold if flagged is None else flagged
    return np.where(is_flagged, distances, -distances)
