import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def among_the_inputs(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("inputs"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
