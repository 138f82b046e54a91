import pytest

from wayfar.errors import InputError
from wayfar.output import LEDGER, staged


def write(folder, **files):
    with staged(folder, outdates=["report"]) as stage:
        for name, text in files.items():
            (stage / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != LEDGER}


def test_new_results_replace_the_old_and_leave_other_files(tmp_path):
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, record="1", report="1")
    write(tmp_path, record="2")
    assert contents(tmp_path) == {"notes": "mine", "record": "2"}


def test_an_interruption_leaves_earlier_results_whole(tmp_path):
    write(tmp_path, record="1")
    with pytest.raises(KeyboardInterrupt), staged(tmp_path) as stage:
        (stage / "record").write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"record": "1"}


def test_a_file_that_the_user_changed_is_neither_overwritten_nor_removed(tmp_path):
    write(tmp_path, record="1", report="1")
    (tmp_path / "report").write_text("edited")
    with pytest.raises(InputError, match="report: wayfar did not write this"):
        write(tmp_path, record="2", report="2")
    assert contents(tmp_path) == {"record": "1", "report": "edited"}
    write(tmp_path, record="3")
    assert contents(tmp_path) == {"record": "3", "report": "edited"}


def test_a_clash_is_refused_before_any_work(tmp_path):
    (tmp_path / "record").write_text("mine")
    with pytest.raises(InputError, match="did not write"), staged(tmp_path, ["record"]):
        pytest.fail("the work began")


def test_another_commands_results_stay(tmp_path):
    write(tmp_path, policy="tuned", report="of the tuning")
    write(tmp_path, record="1")
    assert contents(tmp_path) == {"policy": "tuned", "record": "1"}
