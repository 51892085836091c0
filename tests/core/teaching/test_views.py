"""Filling up and staging views."""

import numpy as np
import pytest
from made_up import features

from recall_core.errors import TooFewViewsError
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.teaching.draft import Draft, Drafts


def test_variations_only_fill_up():
    few = Views.of(np.eye(48)[:3])
    assert few.missing() == MIN_DISTINCT - 3
    filled = few.filled(lambda count: -np.eye(48)[:count])
    assert (len(filled), len(filled.for_learning()), filled.missing()) == (3, MIN_DISTINCT, 0)
    assert (filled + Views.of(np.eye(48)[3:20])).for_learning().min() == 0


def test_a_draft_adds_up_and_expires():
    drafts = Drafts()
    for _ in range(2):
        drafts.shared.add("a", Views.of(features("a", 3)))
    with pytest.raises(TooFewViewsError, match="'b'"):
        drafts.shared.sequence(["a", "b"])
    assert (drafts.clear(older_than=60), drafts.shared.counts()) == (0, {"a": 6})
    assert (drafts.clear(), drafts.shared.counts()) == (6, {})


def test_what_is_staged_in_parts_is_learned_whole_and_a_sample_tells_what_is_missing():
    staging, rows = Draft(), np.eye(12, dtype=np.float32).repeat(2, axis=0)
    for end in range(3, 25, 3):
        staging.add("a", Views.of(rows[end - 3 : end]))
        assert staging.sample("a").missing() == Views.of(rows[:end]).missing()
    assert len(staging.sample("a")) == 8
    assert np.array_equal(staging.sequence(["a"])["a"].features, rows)
