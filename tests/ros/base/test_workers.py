import threading

import pytest
from probe import until

from recall_ros.base.workers import Worker, check_stopped, join, pause


@pytest.fixture
def held():
    """A worker whose work cannot be interrupted until it is let go."""
    started, done, go = [], [], threading.Event()

    def work(item):
        started.append(item)
        go.wait(20)
        check_stopped()
        done.append(item)

    worker = Worker(work, done.append)
    worker.offer("before it starts")
    worker.start()
    worker.offer("first")
    until(lambda: started, "the work")
    yield worker, go, done
    go.set()
    worker.cancel()


def test_the_newest_item_wins(held):
    worker, go, done = held
    for item in "abc":
        worker.offer(item)
    go.set()
    until(lambda: len(done) == 2, "the work")
    assert (done, worker.dropped) == (["first", "c"], 2)


def test_work_that_outlasts_its_stop_stays_cancelled_after_a_new_start(held):
    worker, go, done = held
    worker.offer("waiting")
    assert worker.cancel() == ["waiting"]
    assert not join([worker], 0.01)
    [late] = worker.threads
    worker.start()
    worker.offer("second")
    go.set()
    late.join()
    assert until(lambda: done, "the work") == ["second"]


def test_a_failure_is_reported_and_a_pause_is_cut_short():
    failures = []
    worker = Worker(pause, failures.append)
    worker.start()
    worker.offer("no number")
    until(lambda: failures, "the failure")
    worker.offer(3600)
    until(lambda: not worker.full, "the pause")
    worker.cancel()
    assert join([worker], 20)
    assert [type(failure) for failure in failures] == [TypeError]
