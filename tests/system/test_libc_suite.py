"""The libc suite: each program in tests/suites/libc prints on CNW just what it does on the host."""

import pytest

from conftest import lines_of, only, run

# With the fewest lines that each must print.
TESTS = {
    "syscall": 60,
    "syscall_memory": 70,
    "syscall_signals": 30,
    "syscall_time": 25,
    "gen": 80,
    "locale": 120,
    "stdio": 110,
    "std": 190,
    "string": 200,
}
OWN_LOCALE = "de_DE.ISO-8859-15"


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    language, characters = OWN_LOCALE.split(".")
    made = run(["localedef", "-i", language, "-f", characters, folder / OWN_LOCALE])
    assert made.returncode == 0, made.stderr
    return folder


@only("cnw-gp")
@pytest.mark.parametrize("ranks", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 4))])
@pytest.mark.parametrize("name", TESTS)
def test_the_output_is_the_hosts(yod, program, request, tmp_path, name, ranks):
    command, options = [program(f"libc/{name}", "-fno-builtin", *["-lm"] * (name == "std"))], {}
    if name == "locale":
        command += ["C", "C.UTF-8", OWN_LOCALE]
        options["env"] = {"LOCPATH": f"{request.getfixturevalue('locales')}:/usr/lib/locale"}
    for place in ("host", "node"):
        (tmp_path / place).mkdir()
    options["encoding"] = "latin-1"

    expected = lines_of(run(command, cwd=tmp_path / "host", **options))
    assert len(expected) >= TESTS[name]
    assert [line for line in expected if line.endswith("FALSE")] == []
    mode = f"-VN{ranks}" if ranks > 1 else "-SN"
    found = lines_of(yod("-sz", ranks, mode, *command, cwd=tmp_path / "node", **options))
    in_order = list if ranks == 1 else sorted
    assert in_order(found) == in_order(expected * ranks)
