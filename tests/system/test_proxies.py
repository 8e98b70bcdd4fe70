"""The proxies: right, the same on any ranks and kernel, true to their signatures, and strict."""

import shutil
from itertools import product

import pytest

from cnw import paths
from cnw.results.catalogue import PROXIES, PROXY_AGREEMENT
from cnw.results.output import read_output
from cnw.results.parsers import measurements
from cnw.results.parsers.proxies import answers
from conftest import CONFIGURATIONS, only, slow

PROGRAMS = paths.LIBEXEC / "benchmarks"
SOURCES = paths.SOURCE / "benchmarks"
SMALL = ("--size", "test", "--scaling", "strong")
KIBI = 1024
# What MPI and the C library may take for themselves after MPI_Init, on few ranks and on more,
# where MPI's shared memory has taken just over 3 MB.
FEW_RANKS, MPI_OWN_BYTES, MPI_MOST_BYTES = 3, 1024 * KIBI, 4096 * KIBI
CACHE_BYTES = 2560 * KIBI  # a core's own and the shared one, on the papers' quad-core Opteron


def quick(names):
    return [name if name in names else slow(name) for name in PROXIES]


@pytest.fixture
def job(yod, program, tmp_path):
    """`job(name, ranks, *options)` gives a proxy's output, with the profiler's line in it."""
    profiler = program("proxy_profiler", "-shared", "-fPIC")

    def started(name, ranks, *options, mode="-VN4", env=None):
        preload = ("-setenv", f"LD_PRELOAD={profiler}")
        return yod("-sz", ranks, mode, *preload, PROGRAMS / name, *options, cwd=tmp_path, env=env)

    def finished(*arguments, **options):
        result = started(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
        assert not list(tmp_path.iterdir())
        return read_output(result.stdout.encode())

    finished.may_fail = started
    return finished


def assert_true_to_signature(output):
    (declared,), (seen,) = output.all("signature"), output.all("profile")
    steps = output.header.whole("steps")
    least, most = declared.numbers("message_bytes")
    assert seen.number("sends") == pytest.approx(declared.number("sends") * steps)
    assert seen.number("collectives") == pytest.approx(declared.number("collectives") * steps)
    assert least <= seen.number("message_bytes") <= most
    own = MPI_OWN_BYTES if output.header.whole("ranks") <= FEW_RANKS else MPI_MOST_BYTES
    assert 0 <= seen.number("memory_bytes") - declared.number("working_set_bytes") < own


def assert_agree(outputs):
    first, *others = map(answers, outputs)
    assert all(first.values())
    assert all(other == pytest.approx(first, rel=PROXY_AGREEMENT, abs=0) for other in others)


@only("cnw-gp")
@pytest.mark.parametrize("name", PROXIES)
def test_one_rank_and_three_agree_and_keep_to_the_signature(job, name):
    outputs = [job(name, 1, *SMALL), job(name, 3, *SMALL, mode="-VN2")]
    assert_agree(outputs)
    for output in outputs:
        assert_true_to_signature(output)
        total, *others = measurements(output)
        assert all(each.value <= total.value for each in others if each.metric == "time")


@pytest.mark.slow
@pytest.mark.parametrize(("yod", "name"), [*product(CONFIGURATIONS, PROXIES)], indirect=["yod"])
def test_every_kernel_and_placement_agrees(job, name):
    wrapped = {"MPICH_RANK_REORDER_METHOD": "0"}
    outputs = [job(name, 1, *SMALL), job(name, 8, *SMALL, env=wrapped), job(name, 4, "--size=test")]
    assert_agree(outputs)
    for output in outputs:
        assert_true_to_signature(output)


METHODS = {
    "pop": ["--solver chronopoulos-gear --allreduce by-node --output tmp", "--output shared"],
    "cam": ["--balance off", "--remap point-to-point --stride 2", "--dynamics-ranks 1"],
    "pstswm": ["--split levels"],
    "partisn": ["--planes 4"],
    "sppm": ["--overlap off"],
    "s3d": ["--output tmp"],
}


@pytest.mark.slow
@only("cnw-ap")
@pytest.mark.parametrize("name", METHODS)
def test_a_method_changes_the_signature_and_not_the_answer(job, name):
    outputs = [job(name, 4, *SMALL, *each.split(), mode="-VN2") for each in METHODS[name]]
    assert_agree([job(name, 1, *SMALL), *outputs])
    for output in outputs:
        assert_true_to_signature(output)


# At the emulated size, on four ranks: sends and collectives a step, and the largest message in KB.
CHARACTERS = {
    "cth": ((4, 4), (1, 1), (128, 256)),
    "sage": ((30, 100), (10, 40), (8, 64)),
    "partisn": ((200, 500), (80, 200), (1, 8)),
    "umt2k": ((16, 48), (1, 1), (16, 128)),
    "pop": ((200, 1000), (100, 400), (16, 64)),
    "gtc": ((20, 20), (1, 1), (8, 512)),
    "s3d": ((40, 40), (0, 0), (32, 128)),
    "lsms": ((8, 8), (1, 1), (0, 1)),
    "vh1": ((0, 0), (5, 5), (256, 512)),
    "sppm": ((4, 4), (1, 1), (128, 256)),
    "pronto": ((4, 12), (2, 2), (8, 128)),
    "cam": ((0, 0), (4, 4), (64, 512)),
    "pstswm": ((0, 0), (2, 2), (128, 512)),
}
IN_CACHE = ("lsms",)


@pytest.mark.slow
@only("cnw-ap")
@pytest.mark.parametrize("name", PROXIES)
def test_the_emulated_size_has_the_character_that_the_manual_gives(job, name):
    output = job(name, 4)
    assert_true_to_signature(output)
    (seen,), steps = output.all("profile"), output.header.whole("steps")
    found = [seen.number("sends") / steps, seen.number("collectives") / steps]
    found.append(seen.number("message_bytes") / KIBI)
    assert all(low <= x <= high for x, (low, high) in zip(found, CHARACTERS[name], strict=True))
    assert (output.all("signature")[0].number("working_set_bytes") < CACHE_BYTES) == (
        name in IN_CACHE
    )


def assert_caught(result):
    assert result.returncode == 1, result.stdout + result.stderr
    assert "check=passed" not in result.stdout
    assert ": the error in " in result.stderr or "an ion has crossed" in result.stderr


@only("cnw-gp")
@pytest.mark.parametrize("name", quick(["cth", "partisn", "lsms"]))
def test_messages_that_are_wrong_by_a_hundredth_fail(job, name):
    assert_caught(job.may_fail(name, 2, *SMALL, env={"SABOTAGE": "1"}))


# One slip in each method. Most break no law of conservation, so only an exact solution can tell.
SLIPS = {
    "cth": ("cth/mixture.c", "* contact + pressure;", "* contact + 0.8 * pressure;"),
    "sage": ("sage/fluid.c", "* face->area / face->distance", "* face->area / face->distance * 2"),
    "partisn": ("partisn/sweep.c", "= 2 * flux - faces[axis][angle]", "= flux"),
    "umt2k": ("umt2k/mesh.c", "* other[X]) / 2;", "* other[X]) / 1.5;"),
    "pop": ("pop/baroclinic.c", "? CORIOLIS : -CORIOLIS", "? -CORIOLIS : CORIOLIS"),
    "gtc": ("gtc/particles.c", "by_angle / SAFETY_FACTOR", "by_angle"),
    "s3d": ("s3d/flow.c", "1.0 / 280", "1.0 / 240"),
    "lsms": ("lsms/lu.c", "row[column], column + 1,", "row[column], column + 2,"),
    "vh1": ("shared/ppm.c", "rate = time_step / ppm", "rate = 0.8 * time_step / ppm"),
    "sppm": ("shared/ppm.c", "mass[i] *= time_step", "mass[i] *= 0.8 * time_step"),
    "pronto": ("pronto/solid.c", "+= 2 * LAME * deformation", "+= LAME * deformation"),
    "cam": ("cam/column.c", "levels[level - 1] += risen", "levels[level - 1] += 0.99 * risen"),
    "pstswm": ("shared/shallow.c", "bed = square(sine) / 2", "bed = square(sine) / 2.1"),
    "partisn-diffusion": ("partisn/partisn.c", "(1 + 4 * DIFFUSIVITY)", "(1 + 2 * DIFFUSIVITY)"),
    "pronto-search": ("pronto/contact.c", "half < 2", "half < 1"),
    "pop-friction": ("pop/baroclinic.c", "friction * (VISC", "-friction * (VISC"),
    "pop-downwind": ("pop/baroclinic.c", "? behind : ahead", "? ahead : behind"),
}


@pytest.mark.slow
@only("cnw-gp")
@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_in_the_method_fails(yod, cnw, tmp_path, slip):
    name, (file, right, wrong) = slip.partition("-")[0], SLIPS[slip]
    tree = shutil.copytree(SOURCES / "proxies", tmp_path / "proxies")
    assert (tree / file).read_text().count(right) == 1
    (tree / file).write_text((tree / file).read_text().replace(right, wrong))
    frame = [
        SOURCES / "common" / f"{each}.c" for each in ("benchmark", "cores", "options", "timer")
    ]
    sources = [*frame, *tree.glob("shared/*.c"), *tree.glob(f"{name}/*.c")]
    flags = ("-D_GNU_SOURCE", f"-I{SOURCES}", f"-I{tree}", "-lm")
    built = cnw("cc", *sources, *flags, "-o", tmp_path / name)
    assert built.returncode == 0, built.stderr
    assert_caught(yod("-sz", 1, tmp_path / name, *SMALL, cwd=tmp_path))


@only("cnw-gp")
@pytest.mark.parametrize(
    ("name", "ranks", "options", "complaint"),
    [
        ("cth", 1, "--size huge", "--size takes one of test|emulated|hardware, not 'huge'"),
        ("gtc", 1, "--edge 4", "unknown option '--edge'"),
        ("sage", 1, "--blocks 2", "--blocks needs --scaling strong"),
        ("sppm", 3, "--size test --scaling strong --blocks 1", "3 ranks cut 12 cells into 3 parts"),
        ("cam", 2, "--stride 2 --dynamics-ranks 2", "--dynamics-ranks is at most 1"),
        slow("pstswm", 1, "--truncation 4", "--truncation takes a whole number from 5 to 341"),
        slow("pstswm", 2, "--split levels --levels 1 --scaling strong --blocks 1", "at least 2"),
        slow("partisn", 1, "--size test --planes 7", "--planes is above --edge"),
        slow("vh1", 1, "--scaling strong --blocks 1048573", "the problem is too large"),
    ],
)
def test_a_bad_option_is_refused_by_name(job, name, ranks, options, complaint):
    result = job.may_fail(name, ranks, *options.split())
    assert (result.returncode, result.stderr.count(complaint)) == (2, 1), result.stderr


@only("cnw-gp")
@pytest.mark.parametrize(("edge", "cause"), [(700, "is too large"), (4096, "not enough memory")])
def test_a_problem_that_does_not_fit_says_so(job, edge, cause):
    result = job.may_fail("cth", 1, "--edge", edge)
    assert result.returncode == 1
    assert cause in result.stderr
