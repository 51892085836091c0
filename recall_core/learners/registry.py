"""The methods by name."""

from recall_core.errors import check_choice
from recall_core.learners.analytic import AnalyticLearner, WhitenedCosine
from recall_core.learners.base import Learner, Scorer
from recall_core.learners.recall.learner import VARIANTS, HeadScorer, RecallLearner

DEFAULT_METHOD = "analytic"
METHODS = (DEFAULT_METHOD, *VARIANTS)


def new_learner(method: str, dimension: int) -> Learner:
    check_choice("method", method, METHODS)
    if method in VARIANTS:
        return RecallLearner.empty(VARIANTS[method], dimension)
    return AnalyticLearner.empty(dimension)


def scorer_type(method: str) -> type[Scorer]:
    check_choice("method", method, METHODS)
    return HeadScorer if method in VARIANTS else WhitenedCosine
