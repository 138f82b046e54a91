"""Workers on a Dask cluster, which need share no disk with this machine."""

import os
import tempfile
import uuid
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any

from wayfar.errors import InputError
from wayfar.studies.kit import Kit, Needed, build_id
from wayfar.studies.worker import Outcome, Task, Worker

try:
    import distributed
except ImportError:
    raise InputError("--scheduler needs Dask; install wayfar[cluster]") from None

# Dask's own annotations are partial.
dask: Any = distributed
_CONNECT_S = 10
_WAIT_FOR_WORKERS_S = 600


class _Supplies(distributed.WorkerPlugin):
    """The scheduler hands this to every worker, those that join later too."""

    def __init__(self, kit: Kit, files: Iterable[Needed]) -> None:
        self.kit = kit
        self.contents: dict[Path, bytes | int] = {
            file.path: file.path.stat().st_size if file.size_only else file.path.read_bytes()
            for file in sorted(files, key=lambda file: not file.size_only)
        }

    def setup(self, worker: Any) -> None:
        self.folder = tempfile.TemporaryDirectory(dir=worker.local_directory)
        self.worker = Worker(self.kit, Path(self.folder.name))
        for path, content in self.contents.items():
            copy = self.worker.local(Path(os.path.normpath(path)))
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("wb") as file:
                file.truncate(content) if isinstance(content, int) else file.write(content)

    def teardown(self, worker: Any) -> None:
        self.worker.dismissed = True
        self.folder.cleanup()


def _run(supplies: str, build: str, tasks: Sequence[Task]) -> list[Outcome]:
    host = dask.get_worker()
    if build != build_id():
        raise InputError(f"the worker {host.address} has another build of wayfar; install the same on all")
    worker: Worker = host.plugins[supplies].worker
    return worker.run(tasks)


class Cluster:
    def __init__(self, kit: Kit, lanes: int | None, address: str) -> None:
        self._kit, self._address = kit, address
        self._name = f"wayfar-{uuid.uuid4()}"
        self._supplied: set[Needed] | None = None
        try:
            self._client = dask.Client(address, timeout=_CONNECT_S, set_as_default=False)
            self._client.wait_for_workers(1, _WAIT_FOR_WORKERS_S)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {address}: {error}") from None
        self._threads = [worker for worker, count in self._client.nthreads().items() for _ in range(count)]
        self.lanes = lanes or len(self._threads)

    def supply(self, files: Iterable[Needed]) -> None:
        if (wanted := set(files)) != self._supplied:
            self._client.register_plugin(_Supplies(self._kit, wanted), name=self._name)
            self._supplied = wanted

    def submit(self, lane: int, tasks: Sequence[Task]) -> Future[list[Outcome]]:
        # A lane keeps to one worker, which holds its partition, for as long as that worker lives.
        executor = self._client.get_executor(
            workers=self._threads[lane : lane + 1] or None,
            allow_other_workers=lane < len(self._threads),
            pure=False,
        )
        future: Future[list[Outcome]] = executor.submit(_run, self._name, build_id(), tasks)
        return future

    def outcomes(self, future: Future[list[Outcome]]) -> list[Outcome]:
        """Dask moves a dead worker's batch to another. None come of one that kills worker after worker."""
        try:
            return future.result()
        except dask.KilledWorker:
            return []
        except CancelledError:
            raise InputError(f"--scheduler {self._address}: the connection was lost") from None

    def close(self) -> None:
        with self._client:
            if self._supplied is not None and self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)
