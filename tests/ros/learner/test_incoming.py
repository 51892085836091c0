"""Models that arrive in pieces."""

import hashlib
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_core.errors import BusyError, InvalidInputError, LimitError
from recall_ros.convert.pieces import download
from recall_ros.learner import incoming
from recall_ros.learner.incoming import MAX_TRANSFERS, Incoming


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def sending(arrivals, content):
    """A byte at a time. Yields what has arrived whole, or None."""
    key = ""
    for offset in range(len(content)):
        transfer = arrivals.take(key, sha256(content), len(content))
        if (whole := transfer.add(offset, content[offset : offset + 1])) is None:
            arrivals.keep(transfer)
        key = transfer.id
        yield whole


@given(st.lists(st.binary(min_size=1, max_size=5), max_size=MAX_TRANSFERS), st.randoms())
def test_transfers_arrive_whole_however_they_interleave(contents, random):
    arrivals, turns = Incoming(), []
    for content in contents:
        turns += [sending(arrivals, content)] * len(content)
    random.shuffle(turns)
    assert sorted(filter(None, map(next, turns))) == sorted(contents)


@pytest.mark.parametrize("cause", ["number", "bytes", "time"])
def test_an_abandoned_transfer_is_dropped(cause, monkeypatch):
    arrivals = Incoming()
    next(abandoned := sending(arrivals, b"abcd"))
    if cause == "bytes":
        monkeypatch.setattr(incoming, "MAX_MODEL_BYTES", 3)
        assert list(sending(arrivals, b"efgh"))[-1] == b"efgh"
    elif cause == "time":
        arrivals.expire(0)
    else:
        for _ in range(MAX_TRANSFERS):
            next(sending(arrivals, b"efgh"))
    with pytest.raises(InvalidInputError, match="no such transfer"):
        next(abandoned)


@pytest.mark.parametrize(("offset", "data"), [(1, b"b"), (0, b""), (0, b"abc"), (0, b"ba")])
def test_a_piece_that_does_not_fit_is_refused(offset, data):
    with pytest.raises(InvalidInputError, match="again"):
        Incoming().take("", sha256(b"ab"), 2).add(offset, data)


def test_a_download_starts_over_when_the_model_changes_but_not_for_ever():
    def serving(contents):
        def piece_at(offset):
            content = next(contents)
            data = content[offset : offset + 2]
            return SimpleNamespace(sha256=sha256(content), total_size=len(content), data=data)

        return piece_at

    assert download(serving(iter([b"longer"] * 2 + [b"new"] * 3)))[0] == b"new"
    with pytest.raises(BusyError):
        download(serving(b"%9d" % number for number in range(1000)))
    with pytest.raises(LimitError):
        download(lambda _: SimpleNamespace(sha256="", total_size=2**40))
