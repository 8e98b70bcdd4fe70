"""The table of aims, and those of shared memory and the spare core, on invented figures."""

import pytest

import made_up
from cnw.analysis import aims, arrangements
from cnw.results.reader import read_run
from cnw.results.schema import Measurement
from made_up import timed

FULL = {"ranks_per_node": 4}


def reached(rows, runs=()):
    lines = aims.table(rows, runs).cells.values.tolist()
    return {line[0]: (line[1], line[4], line[5]) for line in lines}


def message(check, case, size, us, os="cnw", **changes):
    figure = Measurement(case, "time", "us", "lower", us, message_bytes=size)
    return timed(check, 1, os, measurements=[figure], **changes)


def test_a_latency_is_met_or_missed_by_its_own_bound(rows_of):
    found = reached(
        rows_of(
            message("latencies", "pingpong", 0, 5, "cnl"),
            message("latencies", "pingpong", 0, 4),
            message("latencies", "pingpong", 0, 2, portals="ap"),
        )
    )
    assert found["MPI latency between nodes, cnl / GP"] == ("", "1.250", "no")
    assert found["The same, cnl / AP"] == ("", "2.500", "yes")
    assert found["Pallas in SN, AP / GP"] == ("", "not run", "")


@pytest.fixture
def proxies(rows_of):
    return rows_of(
        *(timed("cth", seconds, os, **FULL) for os, seconds in (("cnw", 1), ("cnl", 2))),
        *(timed("pop", seconds, os, **FULL) for os, seconds in (("cnw", 3), ("cnl", 4))),
        timed("pop", 2, "cnl-tuned", **FULL),
        timed("pop", 9, pages="4k", **FULL),
        timed("sharing", 1.6, case="shm/pop", **FULL),
        timed("sharing", 0.1, case="shm/pop/barotropic", **FULL),
    )


def test_the_worst_proxy_is_held_to_the_better_linux(proxies):
    found = reached(proxies)
    assert found["The same, GP / the better Linux"] == ("POP proxy, VN4, 4 ranks", "1.500", "no")


def test_some_of_the_proxies_meet_no_aim_for_all(proxies):
    found = reached(proxies)
    assert found["A proxy, GP / cnl"] == ("POP proxy, VN4, 4 ranks", "0.750", "open")
    assert found["The same on a full node, with -shm"][1:] == ("0.800", "open")


def test_one_linux_is_not_the_better_of_two(rows_of):
    found = reached(rows_of(timed("cth", 1, "cnw", **FULL), timed("cth", 2, "cnl", **FULL)))
    assert found["The same, GP / the better Linux"][1] == "not run"


def test_a_job_that_failed_leaves_its_aim_open(runs):
    passed = [message("latencies", "pingpong", 0, us, os) for us, os in ((9, "cnl"), (1, "cnw"))]
    run = read_run(made_up.saved(*passed, timed("latencies", 1, portals="ap", measurements=[])))
    assert reached(run.rows, [run])["MPI latency between nodes, cnl / GP"][1:] == ("9.000", "open")


def test_a_higher_rate_is_the_better(rows_of):
    def rate(os, value):
        figure = Measurement("posix-shared-read", "bandwidth", "MB/s", "higher", value, 64)
        return timed("buffered", 1, os, measurements=[figure])

    found = reached(rows_of(rate("cnw", 600), rate("cnl", 300), rate("cnl-tuned", 500)))
    assert found["Small transfers with iobuf, the better Linux / GP"][1:] == ("1.200", "yes")


def test_shared_memory_stands_beside_the_proxies_own_figures(proxies):
    lines = arrangements.table(proxies, "sharing", "").cells.values.tolist()
    assert lines[1] == [
        "POP proxy",
        "ms",
        "3,000",
        "1,600",
        "4,000",
        "2,000",
        "1.33",
        "0.67",
        "1.25",
    ]
    assert "Not run yet" in arrangements.table(proxies, "spare_core", "").words
