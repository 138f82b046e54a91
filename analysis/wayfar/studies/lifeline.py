"""Ends a worker process with its parent. It imports little, so that it holds from the worker's start."""

import os
import threading
from multiprocessing.connection import Connection


def hold(lifeline: Connection) -> None:
    """Exits once the pipe's other end closes, even if the parent was killed or the worker is inside C."""

    def wait() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
