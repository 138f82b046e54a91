"""Builds the cffi binding from the real headers. Run it with a path to write the binding's C there."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from cffi import FFI

ROOT = Path(__file__).resolve().parent.parent
INCLUDES = ["lib/include", "sim"]
# cffi knows these headers' types already, and cannot parse the real ones.
STUBBED = ["stdbool.h", "stddef.h", "stdint.h"]


def declarations() -> str:
    with tempfile.TemporaryDirectory() as stubs:
        for name in STUBBED:
            Path(stubs, name).touch()
        command = [*shlex.split(os.environ.get("CC", "cc")), "-E", "-P", "-nostdinc", f"-I{stubs}"]
        command += [*(f"-I{folder}" for folder in INCLUDES), "sim/sim.h"]
        code = subprocess.check_output(command, cwd=ROOT, text=True)
        macros = subprocess.check_output([*command, "-dM"], cwd=ROOT, text=True)
    return "\n".join([code, *sorted(re.findall(r"^#define (?:WF|SIM)_\w+ \d+$", macros, re.MULTILINE))])


def builder(**extension: object) -> FFI:
    ffi = FFI()
    ffi.cdef(declarations())
    ffi.set_source("wayfar._native", '#include "sim.h"', ".c", **extension)
    return ffi


if __name__ == "__main__":
    Path(sys.argv[1]).unlink(missing_ok=True)
    builder().emit_c_code(sys.argv[1])
