"""The predictors, by the keys that pages, commands and the API share."""

from dataclasses import dataclass

DEFAULT_PREDICTOR = "skill"


@dataclass(frozen=True)
class Predictor:
    name: str
    is_fitted: bool = False
    reads_text: bool = False
    reads_types: bool = False
    # An oracle sees the debate itself or later ones. It is a yardstick, not a forecast.
    is_oracle: bool = False


PREDICTORS = {
    "skill": Predictor("Skill"),
    "skill_profile": Predictor("Skill and profile", is_fitted=True, reads_text=True),
    "full": Predictor("Full (Elo and profile)", is_fitted=True, reads_text=True),
    "full_margin": Predictor("Full with margin Elo", is_fitted=True, reads_text=True),
    "full_types": Predictor("Full with types", is_fitted=True, reads_text=True, reads_types=True),
    "profile": Predictor("Profile only", is_fitted=True, reads_text=True),
    "elo": Predictor("Elo"),
    "elo_fitted": Predictor("Elo, fitted", is_fitted=True),
    "margin_elo": Predictor("Margin Elo"),
    "contender": Predictor("Always the contender"),
    "final_elo": Predictor("Final Elo", is_oracle=True),
    "current_text": Predictor("The debate’s text", is_fitted=True, reads_text=True, is_oracle=True),
}
