"""The `wayfar` command's entry, and its exit statuses."""

import os
import sys

from wayfar.commands.console import tell
from wayfar.commands.interrupts import stopping_at_ctrl_c
from wayfar.errors import InputError


def main() -> None:
    # Nothing here multiplies large matrices, and idle BLAS threads spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with stopping_at_ctrl_c():
            from wayfar.commands.app import app  # here, as Ctrl-C may come during the import

            app()
    except InputError as error:
        tell(str(error))
        sys.exit(2)
    except OSError as error:
        tell(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(2)
    except MemoryError:
        tell("out of memory; expected a smaller world.objects, shorter routes or fewer runs at once")
        sys.exit(2)
