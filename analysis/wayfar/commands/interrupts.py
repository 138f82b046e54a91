"""Ctrl-C. Python would notice it only between calls into C, so a thread of its own ends the process.

No exception is raised, so no library can swallow one or print it. Nothing needs to unwind, since all
that is unfinished lies in scratch folders.
"""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wayfar import output

_STDERR = 2
_SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it
_LONGEST_MOVE_S = 0.5


def _end_at_ctrl_c(signals: int) -> None:
    while os.read(signals, 1)[0] != signal.SIGINT:
        pass
    try:
        os.write(_STDERR, _SHOW_CURSOR * os.isatty(_STDERR) + b"wayfar: interrupted\n")
        # Other threads may yet complain of the workers and files that vanish.
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        output.at_rest.wait(_LONGEST_MOVE_S)
        output.discard_scratch()
        os._exit(128 + signal.SIGINT)


@contextmanager
def stopping_at_ctrl_c() -> Iterator[None]:
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    watchdog = threading.Thread(target=_end_at_ctrl_c, args=[reader], daemon=True)
    watchdog.start()

    def stand_still(*_: object) -> None:
        if output.at_rest.is_set():
            watchdog.join()

    signal.set_wakeup_fd(writer)
    signal.signal(signal.SIGINT, stand_still)
    # Temporary files too, whoever makes them, are then cleared after Ctrl-C or a kill.
    with output.scratch(Path(tempfile.gettempdir())) as folder:
        tempfile.tempdir = str(folder)
        try:
            yield
        finally:
            tempfile.tempdir = None
