"""Workers on this machine. Each is a process of its own, so that a crash takes no other work with it."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from wayfar.studies.needs import Needed
from wayfar.studies.worker import Outcome, Task


class Child:
    """A Worker in another process, which is started again after a crash. Use it from one thread at a time."""

    def __init__(self, root: Path | None = None) -> None:
        self._command = [sys.executable, "-P", "-m", "wayfar.studies.child", str(root or "")]
        self._process: Any = None

    def run(self, tasks: Sequence[Task]) -> list[Outcome]:
        """None if the process died."""
        # In a group of its own, since a terminal's Ctrl-C is for the parent to act on.
        self._process = self._process or subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
        )
        process: Any = self._process
        try:
            pickle.dump(pickle.dumps(tasks), process.stdin)
            process.stdin.flush()
            outcomes: list[Outcome] = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            self.close()
            return []
        return outcomes

    def kill(self) -> None:
        """From any thread."""
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


class Processes:
    def __init__(self, lanes: int | None) -> None:
        self.lanes = lanes or len(os.sched_getaffinity(0))
        self._children = [Child() for _ in range(self.lanes)]
        self._threads = ThreadPoolExecutor(self.lanes)

    def supply(self, files: Iterable[Needed]) -> None:
        """These workers share the disk."""

    def submit(self, lane: int, tasks: Sequence[Task]) -> Future[list[Outcome]]:
        return self._threads.submit(self._children[lane].run, tasks)

    def outcomes(self, future: Future[list[Outcome]]) -> list[Outcome]:
        return future.result()

    def close(self) -> None:
        for child in self._children:
            child.kill()
        self._threads.shutdown()
        for child in self._children:
            child.close()
