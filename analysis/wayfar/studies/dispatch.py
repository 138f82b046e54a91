"""Deals tasks out to workers in batches, and finds the task that crashes one."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

from wayfar.studies.needs import Needed
from wayfar.studies.worker import Outcome, Task

_MOST_IN_BATCH = 16
CRASHED = Outcome(error="crashed: its worker died, and so did the one that tried it again")


class Pool(Protocol):
    """Lanes, each of which runs one batch at a time."""

    lanes: int

    def supply(self, files: Iterable[Needed]) -> None: ...
    def submit(self, lane: int, tasks: Sequence[Task]) -> Future[list[Outcome]]: ...
    def outcomes(self, future: Future[list[Outcome]]) -> list[Outcome]: ...
    def close(self) -> None: ...


def dispatch(pool: Pool, tasks: Sequence[Task]) -> Iterator[tuple[Task, Outcome]]:
    """Neighbours share partitions, so each lane takes a stretch of `tasks`. An idle lane halves another's."""
    lanes = min(pool.lanes, len(tasks))
    queues = [
        [*tasks[len(tasks) * lane // lanes : len(tasks) * (lane + 1) // lanes]] for lane in range(lanes)
    ]
    running: dict[Future[list[Outcome]], tuple[int, list[Task]]] = {}
    suspects: set[str] = set()  # were in a batch whose worker died, and now run alone

    while running or any(queues):
        for lane in sorted(
            {*range(lanes)} - {lane for lane, _ in running.values()}, key=lambda at: not queues[at]
        ):
            queue = queues[lane]
            if not queue:
                longest = max(queues, key=len)
                half = len(longest) // 2
                queue[:], longest[half:] = longest[half:], []
            if queue:
                batch = queue[: 1 if queue[0].key in suspects else _MOST_IN_BATCH]
                del queue[: len(batch)]
                running[pool.submit(lane, batch)] = lane, batch
        # Dask's cancelled futures wake no waiter, hence the timeout.
        wait(running, timeout=1, return_when=FIRST_COMPLETED)
        for future in [future for future in running if future.done()]:
            lane, batch = running.pop(future)
            outcomes = pool.outcomes(future)
            if not outcomes and batch[0].key in suspects:
                outcomes = [CRASHED]
            elif not outcomes:
                suspects |= {task.key for task in batch}
            queues[lane][:0] = batch[len(outcomes) :]
            yield from zip(batch, outcomes, strict=False)
