import threading
import time
from concurrent.futures import wait

from qviz.ui.server import jobs
from qviz.ui.server.jobs import Cancelled, Jobs


def endless(started):
    def work(progress):
        started.set()
        for _ in range(3000):
            progress(0.5, "working")
            time.sleep(0.01)

    return work


def test_the_same_key_runs_once():
    queue, runs = Jobs(), []
    first = queue.start("fit", "Fitting", runs.append)
    first.future.result()
    assert queue.start("fit", "Fitting", runs.append) is first
    assert len(runs) == 1


def test_jobs_queue_and_can_be_cancelled_while_running_or_waiting():
    queue, started = Jobs(), [threading.Event() for _ in range(3)]
    first, second, third = (queue.start(n, "Fitting", endless(started[n])) for n in range(3))
    assert started[0].wait(10)
    assert started[1].wait(10)
    assert third.doing.startswith("Waiting")
    for job in (third, second, first):
        job.cancel()
    assert isinstance(first.future.exception(10), Cancelled)
    assert not started[2].is_set()
    assert queue.running() == []


def test_a_job_whose_visitor_has_left_stops_and_starts_again_if_they_return(monkeypatch):
    monkeypatch.setattr(jobs, "ABANDONED_AFTER", 0.1)
    queue = Jobs()
    job = queue.start("fit", "Fitting", endless(threading.Event()))
    wait([job.future], 10)
    assert isinstance(job.future.exception(0), Cancelled)
    monkeypatch.setattr(jobs, "ABANDONED_AFTER", 60)
    assert queue.start("fit", "Fitting", lambda progress: 42).future.result() == 42
