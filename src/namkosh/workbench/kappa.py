"""Fleiss' kappa (1971), with the standard errors of Fleiss, Nee and Landis (1979) for testing that it is zero."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import erfc, sqrt


@dataclass(frozen=True, slots=True)
class Kappa:
    """Kappa and its significance test. They are None if all ratings are equal, as chance then explains them.

    Attributes:
        agreement: The probability that a second rater gives a token the category that a first gave it.
        kappa: The agreement beyond chance.
        standard_error: The standard error of `kappa` under the hypothesis of no agreement.
        z: `kappa` divided by `standard_error`.
        p: The two-sided p-value of `z`.
    """

    agreement: float
    kappa: float | None = None
    standard_error: float | None = None
    z: float | None = None
    p: float | None = None


def compute_fleiss_kappa(rating_counts: Mapping[tuple[str, ...], int]) -> tuple[Kappa, dict[str, Kappa]]:
    """Return kappa overall and per category, from the number of items that got each tuple of ratings."""
    item_count = sum(rating_counts.values())
    rater_count = len(next(iter(rating_counts)))
    vote_counts: Counter[str] = Counter()
    agreeing_pair_counts: Counter[str] = Counter()
    for ratings, count in rating_counts.items():
        for category, votes in Counter(ratings).items():
            vote_counts[category] += count * votes
            agreeing_pair_counts[category] += count * votes * (votes - 1)
    pair_count = item_count * rater_count * (rater_count - 1)
    proportions = {category: votes / (item_count * rater_count) for category, votes in sorted(vote_counts.items())}
    if len(proportions) == 1:
        return Kappa(1.0), dict.fromkeys(proportions, Kappa(1.0))
    category_standard_error = sqrt(2 / pair_count)
    category_kappas = {
        category: _build_kappa(
            agreeing_pair_counts[category] / (vote_counts[category] * (rater_count - 1)),
            proportion,
            category_standard_error,
        )
        for category, proportion in proportions.items()
    }
    variance = sum(proportion * (1 - proportion) for proportion in proportions.values())
    third_moment = sum(proportion * (1 - proportion) * (1 - 2 * proportion) for proportion in proportions.values())
    standard_error = category_standard_error * sqrt(variance**2 - third_moment) / variance
    return _build_kappa(agreeing_pair_counts.total() / pair_count, 1 - variance, standard_error), category_kappas


def _build_kappa(agreement: float, expected_agreement: float, standard_error: float) -> Kappa:
    kappa = (agreement - expected_agreement) / (1 - expected_agreement)
    z_score = kappa / standard_error
    return Kappa(agreement, kappa, standard_error, z_score, erfc(abs(z_score) / sqrt(2)))
