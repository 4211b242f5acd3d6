"""Every way to forecast a debate, and the forecasts that each makes in the order of play."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit, softmax

from skill.stats.catalogue import PREDICTORS
from skill.stats.elo import gap_of, rate_elo, win_probability
from skill.stats.features import FEATURES
from skill.stats.logistic import PENALTIES, Design, log_losses
from skill.stats.matches import Floats, Match, is_decided, results_of, round_starts, sides_of
from skill.stats.profiles import Profiles, build_profiles

# Weights are first fitted on this many debates, and again whenever there are 15% more.
FIRST_FIT = 30
REFIT_GROWTH = 1.15


class History:
    """A league's debates, and what is known before each.

    `features` and `type_shares` are indexed by match and side, and hold NaN where unknown.
    """

    def __init__(
        self,
        matches: Sequence[Match],
        skill_forecasts: Floats,
        features: Floats | None = None,
        type_shares: Floats | None = None,
    ) -> None:
        self.matches = matches
        self.skill_forecasts = skill_forecasts
        self.sides, self.results = sides_of(matches), results_of(matches)
        self.starts = round_starts(matches)
        # With two sides and a winner.
        self.decided = is_decided(self.results)
        # The paper's profiles and experiments take only rated debates of one against one.
        self.solo = np.isfinite(self.results) & np.array([not m.teams for m in matches], dtype=bool)
        self.features = self._of_solo(features, len(FEATURES))
        self.type_shares = self._of_solo(type_shares, 0)
        self.has_text = bool(np.isfinite(self.features).any())
        self.has_types = bool(np.isfinite(self.type_shares).any())
        self.elo = rate_elo(matches)
        self.margin_elo = rate_elo(matches, by_margin=True)
        self.profiles = self.profiles_of(self.features)
        self.type_profiles = self.profiles_of(self.type_shares, "mean")

    def profiles_of(
        self, values: Floats, aggregation: str = "growth", first: int | None = None
    ) -> Profiles:
        profiles = build_profiles(self.sides, values, aggregation, first, self.starts)
        in_teams = [position for position, match in enumerate(self.matches) if match.teams]
        profiles.gaps[in_teams], profiles.both_known[in_teams] = 0, False
        return profiles

    def _of_solo(self, values: Floats | None, width: int) -> Floats:
        if values is None:
            return np.broadcast_to(np.nan, (len(self.matches), 2, width))
        return np.where(self.solo[:, None, None], values, np.nan)

    @cached_property
    def informative(self) -> list[str]:
        """The predictors that have something of their own to read here."""
        return [
            key
            for key, predictor in PREDICTORS.items()
            if (self.has_text or not predictor.reads_text)
            and (self.has_types or not predictor.reads_types)
        ]

    def unfitted(self, key: str) -> Floats:
        """A predictor's forecasts without weights: for a fitted one, those before its first fit."""
        match key:
            case "skill" | "skill_profile":
                return self.skill_forecasts
            case "elo":
                return win_probability(self.elo.gaps)
            case "margin_elo" | "full_margin":
                return win_probability(self.margin_elo.round_gaps)
            case "final_elo":
                final = self.elo.final.tolist()
                return win_probability(np.array([gap_of(match, final) for match in self.matches]))
            case "contender":
                return np.zeros(len(self.sides))
            case "profile" | "current_text":
                return np.full(len(self.sides), 0.5)
        return win_probability(self.elo.round_gaps)

    def design(self, key: str) -> Design:
        """Columns come in the order Elo, features, types."""
        profile, types = self.profiles.gaps, self.type_profiles
        match key:
            case "skill_profile":
                return Design(profile, logit(np.clip(self.skill_forecasts, 1e-9, 1 - 1e-9)))
            case "full":
                return design_of(self.elo.round_gaps, profile)
            case "full_margin":
                return design_of(self.margin_elo.round_gaps, profile)
            case "full_types":
                # A debater whose sentences were not sent has unknown shares, not shares of 0.
                return design_of(
                    self.elo.round_gaps, profile, types.gaps * types.both_known[:, None]
                )
            case "profile":
                return design_of(profile)
            case "elo_fitted":
                return design_of(self.elo.round_gaps)
            case "current_text":
                return design_of(np.nan_to_num(self.features[:, 0] - self.features[:, 1]))
        raise ValueError(f"{key} is not fitted.")


def design_of(*columns: Floats) -> Design:
    return Design(np.column_stack(columns), np.zeros(len(columns[0])))


@dataclass(frozen=True)
class Forecasts:
    p_instigator: Floats
    # The last weights, for a debate that is yet to come. None before the first fit.
    weights: Floats | None = None


def forecast(history: History, key: str) -> Forecasts:
    """Each debate's forecast, with weights, scaling and penalty from earlier debates only."""
    forecasts = history.unfitted(key).copy()
    if not PREDICTORS[key].is_fitted:
        return Forecasts(forecasts)
    design, results = history.design(key), history.results
    decided = np.flatnonzero(history.decided)
    after_round = history.starts.searchsorted(history.starts, "right")
    # Light penalties start behind, because on a few debates they fit noise.
    weights, size, losses = None, FIRST_FIT, 10 / np.array(PENALTIES)
    while size <= len(decided):
        past = decided[:size]
        fits = np.array([design.fit(results, past, penalty) for penalty in PENALTIES])
        # Each penalty counts by how well its earlier fits forecast the debates that followed.
        weights = softmax(-losses) @ fits
        size = int(size * REFIT_GROWTH)
        # Weights are first used in the round after the last debate that they were fitted on.
        until = after_round[decided[size - 1]] if size <= len(decided) else None
        ahead = slice(after_round[past[-1]], until)
        forecasts[ahead] = design.predict(weights, ahead)
        fresh = decided[len(past) : size]
        losses += [log_losses(design.predict(fit, fresh), results[fresh]).sum() for fit in fits]
    return Forecasts(forecasts, weights)


def forecast_all(history: History) -> dict[str, Forecasts]:
    """Without text or types, some predictors are the same as a simpler one, and share its fit."""
    same_as = {} if history.has_types else {"full_types": "full"}
    if not history.has_text:
        same_as = {"full": "elo_fitted", "full_types": "elo_fitted", "skill_profile": "skill"}
    forecasts = {key: forecast(history, key) for key in PREDICTORS if key not in same_as}
    return {key: forecasts[same_as.get(key, key)] for key in PREDICTORS}
