import json
import os
from pathlib import Path

import pytest

from wayfar.readers.inputs import read_objects, read_routes
from wayfar.schema.inputs import ObjectFile, RouteFile


class Files:
    """Writes a text, or a value as JSON, and reads it as a scenario would."""

    def __init__(self, folder):
        self.folder = folder
        self.notes = []

    def write(self, content, name="input.txt"):
        path = self.folder / name
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return str(path)

    def objects(self, content, **keys):
        table = read_objects(ObjectFile(file=self.write(content), **keys))
        self.notes = table.notes
        return table

    def routes(self, content, name="player", world=None, **keys):
        routes, self.notes = read_routes({name: RouteFile(file=self.write(content), **keys)}, world)
        return routes

    def route(self, content, **keys):
        (route,) = self.routes(content, **keys).values()
        return route

    def noted(self, words):
        return any(words in note for note in self.notes)

    @staticmethod
    def texts(labels):
        return [labels.names[code] if code >= 0 else None for code in labels.codes]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """One for a whole module, so that Hypothesis may use it."""
    return Files(tmp_path_factory.mktemp("inputs"))


@pytest.fixture
def data():
    if "WAYFAR_DATA" not in os.environ:
        pytest.skip("WAYFAR_DATA is not set")
    return Path(os.environ["WAYFAR_DATA"])
