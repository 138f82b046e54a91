"""Workers on this machine. Each lane is a pool of one, so that a crash takes no other work with it."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import cache
from typing import Literal

from wayfar.studies.lifeline import hold
from wayfar.studies.needs import Needed
from wayfar.studies.worker import Outcome, Task, Worker

START_METHOD: Literal["spawn"] = "spawn"  # not a fork, since this process has threads
# After Ctrl-C, a process of Python's own removes the pools' semaphores. It need not say so.
_QUIET_CLEANUP = "ignore:resource_tracker"
_worker = cache(Worker)


def _run(tasks: Sequence[Task]) -> list[Outcome]:
    return _worker().run(tasks)


class Processes:
    def __init__(self, lanes: int | None) -> None:
        self.lanes = lanes or os.cpu_count() or 1
        if _QUIET_CLEANUP not in sys.warnoptions:
            sys.warnoptions.append(_QUIET_CLEANUP)
        self._context = multiprocessing.get_context(START_METHOD)
        self._their_end, self._our_end = self._context.Pipe(duplex=False)
        self._executors: dict[int, ProcessPoolExecutor] = {}

    def supply(self, files: Iterable[Needed]) -> None:
        """These workers share the disk."""

    def submit(self, lane: int, tasks: Sequence[Task]) -> Future[list[Outcome]]:
        if lane not in self._executors:
            self._executors[lane] = ProcessPoolExecutor(1, self._context, hold, (self._their_end,))
        # A terminal sends Ctrl-C to workers too. They inherit this mask, and leave it to their parent.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return self._executors[lane].submit(_run, tasks)
        except BrokenProcessPool:
            self._executors.pop(lane).shutdown()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return self.submit(lane, tasks)

    def outcomes(self, future: Future[list[Outcome]]) -> list[Outcome]:
        """None if the worker died."""
        return [] if isinstance(future.exception(), BrokenProcessPool) else future.result()

    def close(self) -> None:
        self._our_end.close()
        for executor in self._executors.values():
            executor.shutdown()
        self._their_end.close()
