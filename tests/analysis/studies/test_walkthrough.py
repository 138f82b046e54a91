import re
from pathlib import Path

from running import ROOT

SMALLER = "--set world.objects.count=30000 --set duration_s=30"


def test_every_command_of_the_walkthrough(tmp_path, monkeypatch, wayfar):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/walkthrough.md").read_text()
    name, text = re.search(r"```toml\n# (\S+)\n(.*?)```", page, re.DOTALL).groups()
    Path(name).write_text(text)
    lines = [block.replace("\\\n", "").strip() for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL)]
    done = [wayfar(f"{line.replace('--trials 100', '--trials 8')} {SMALLER}") for line in lines]
    assert [(line.split()[1], each.status) for line, each in zip(lines, done, strict=True)] == [
        ("sweep", 0),
        ("tune", 0),
        ("compare", 0),
        ("check", 0),
        ("check", 1),
    ]
    assert "pops is" in done[-1].out
    assert [path for path in re.findall(r"`(out/[^`]+)`", page) if not Path(path).exists()] == []
