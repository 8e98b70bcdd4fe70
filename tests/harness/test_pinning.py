import pytest

from cnw.machine import pinning

HOST = set(range(8))


@pytest.fixture(autouse=True)
def _four_cores_of_two_threads(tmp_path, monkeypatch):
    for core in HOST:
        folder = tmp_path / f"cpu{core}" / "topology"
        folder.mkdir(parents=True)
        (folder / "thread_siblings_list").write_text(f"{core & ~1}-{core | 1}\n")
    monkeypatch.setattr(pinning, "TOPOLOGY", tmp_path)


def test_physical_cores_are_shared_only_when_they_run_out():
    assert pinning.choose(HOST, set(), 3) == [7, 5, 3]
    assert pinning.choose(HOST, set(), 6) == [7, 5, 3, 1, 6, 4]


def test_another_machines_cores_and_their_siblings_are_avoided():
    assert pinning.choose(HOST, {7, 4}, 3) == [3, 1, 6]


def test_nothing_is_chosen_unless_everything_fits():
    assert pinning.choose({0, 1, 2}, {1}, 2) == [2, 0]
    assert pinning.choose({0, 1, 2}, {1}, 3) == []
