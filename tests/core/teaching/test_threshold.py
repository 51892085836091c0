import pytest

from recall_core.errors import InvalidInputError, StoreError
from recall_core.teaching.threshold import FILE, save_threshold, saved_threshold


def test_a_threshold_is_kept_removed_or_refused(tmp_path):
    save_threshold(tmp_path, 0.0)
    with pytest.raises(InvalidInputError, match="from 0 to 1"):
        save_threshold(tmp_path, float("nan"))
    assert saved_threshold(tmp_path) == 0.0
    (tmp_path / FILE).write_text("high")
    with pytest.raises(StoreError, match="passed over"):
        saved_threshold(tmp_path)
    save_threshold(tmp_path, None)
    assert saved_threshold(tmp_path) is None
