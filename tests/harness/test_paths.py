import os
import stat
import tempfile

import pytest

from cnw import paths
from cnw.errors import SetupError
from cnw.machine import folder


def test_runtime_folder_in_order_of_preference(tmp_path, monkeypatch):
    monkeypatch.setenv("CNW_RUNTIME_DIR", str(tmp_path / "chosen"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert paths.runtime() == tmp_path / "chosen"
    monkeypatch.delenv("CNW_RUNTIME_DIR")
    assert paths.runtime() == tmp_path / "cnw"
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "logged out"))
    assert paths.runtime() == tmp_path / f"cnw-{os.getuid()}"
    assert {stat.S_IMODE(made.stat().st_mode) for made in tmp_path.iterdir()} == {0o700}


def test_a_runtime_folder_that_others_can_write_is_refused(runtime):
    runtime.chmod(0o777)
    with pytest.raises(SetupError, match="others can write"):
        paths.runtime()


def test_a_runtime_folder_that_is_a_link_is_refused(runtime, monkeypatch):
    link = runtime.with_name("link")
    link.symlink_to(runtime)
    monkeypatch.setenv("CNW_RUNTIME_DIR", str(link))
    with pytest.raises(SetupError, match="not a folder of your own"):
        paths.runtime()


def test_another_users_runtime_folder_is_refused(runtime, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: runtime.stat().st_uid + 1)
    with pytest.raises(SetupError, match="not a folder of your own"):
        paths.runtime()


def test_sweeping_removes_dead_machines_and_nothing_else(runtime):
    (runtime / "thesis").mkdir()
    (runtime / "lathe.machine").mkdir()
    os.close(folder.Folder("dead").create())
    living = folder.Folder("living").create()
    with folder.exclusively():
        assert folder.sweep() == ["living"]
    os.close(living)
    left = {path.name for path in runtime.iterdir()}
    assert left == {"thesis", "lathe.machine", folder.Folder("living").path.name}
