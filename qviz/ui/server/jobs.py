"""Slow work, off the page's thread, so that a click cannot discard it. Each job uses every core, so they queue."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from cachetools import LRUCache

from qviz.progress import Progress

# A hidden browser tab polls once a minute. A job that nobody has asked after for longer has lost its visitor.
ABANDONED_AFTER = 150
FINISHED_KEPT = 24  # results that stay at hand, so that going back to a page does not start its work again


class Cancelled(Exception):
    pass


class Job:
    def __init__(self, label: str, work: Callable[[Progress], Any], queue: ThreadPoolExecutor) -> None:
        self.label = label
        self.share, self.doing = 0.0, "Waiting for other work to finish"
        self.cancelled = False
        self.asked = self.started = time.monotonic()
        self.future: Future[Any] = queue.submit(self._run, work)

    @property
    def age(self) -> float:
        return time.monotonic() - self.started

    @property
    def abandoned(self) -> bool:
        return time.monotonic() - self.asked > ABANDONED_AFTER

    @property
    def over(self) -> bool:
        self.asked = time.monotonic()
        return self.cancelled or self.future.done()

    def cancel(self) -> None:
        self.cancelled = True
        self.future.cancel()

    def result(self) -> Any:
        """Wait for the work, as a visitor who is still here."""
        while not self.over:
            wait([self.future], 1)
        return self.future.result()

    def _run(self, work: Callable[[Progress], Any]) -> Any:
        self._report(0, "Starting")
        return work(self._report)

    def _report(self, share: float, doing: str) -> None:
        if self.cancelled or self.abandoned:
            raise Cancelled
        self.share, self.doing = min(max(share, 0.0), 1.0), doing


# Two at a time, so that one long job does not hold up everybody's quick ones.
_queue = ThreadPoolExecutor(2, thread_name_prefix="qviz-job")


class Jobs:
    """One project's jobs and their last few results."""

    def __init__(self) -> None:
        self._jobs: LRUCache[Hashable, Job] = LRUCache(FINISHED_KEPT)
        self._lock = threading.RLock()

    def find(self, key: Hashable) -> Job | None:
        with self._lock:
            job = self._jobs.get(key)
        lost = job and not job.cancelled and job.future.done() and isinstance(job.future.exception(), Cancelled)
        return None if lost else job

    def start(self, key: Hashable, label: str, work: Callable[[Progress], Any]) -> Job:
        """The job with this key, which is started unless it has been already."""
        with self._lock:
            self._jobs[key] = self.find(key) or Job(label, work, _queue)
            return self._jobs[key]

    def forget_about(self, subject: Hashable) -> None:
        """Forget the jobs whose key is a tuple that names `subject`."""
        with self._lock:
            for key in [key for key in self._jobs if isinstance(key, tuple) and subject in key]:
                self.forget(key)

    def forget(self, key: Hashable) -> None:
        with self._lock:
            job = self._jobs.pop(key, None)
        if job and not job.future.done():
            job.cancel()

    def running(self) -> list[Job]:
        with self._lock:
            return [job for job in self._jobs.values() if not job.cancelled and not job.future.done()]
