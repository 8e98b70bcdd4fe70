"""Portals' headers and libraries, used as Sandia's and Cray's programs use them."""

import subprocess

import pytest

from cnw import paths

INCLUDE = paths.PREFIX / "include"
HEADERS = [
    "portals3.h",
    "p3nal_utcp.h",
    "p3api/debug.h",
    "p3rt/p3rt.h",
    "portals/portals3.h",
    "portals/nal.h",
    "portals/p30.h",
    "portals/p3nal_utcp.h",
    "portals/p3api/debug.h",
    "portals/p3rt/p3rt.h",
    "catamount/cnos_mpi_os.h",
    "catamount/dclock.h",
    "catamount/types.h",
    "cnos_mpi_os.h",
    "pmi.h",
]
LANGUAGES = {"c89": "c", "c99": "c", "c++98": "c++", "c++17": "c++"}
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
CRAY = "#include <portals/portals3.h>\n"
SANDIA = "#include <portals3.h>\n"

HABITS = {
    "both names for no acknowledgement": f"""{CRAY}
        char same[PTL_NO_ACK_REQ == PTL_NOACK_REQ ? 1 : -1];
        #define PTL_NO_ACK_REQ PTL_NOACK_REQ
        ptl_ack_req_t ack = PTL_NO_ACK_REQ;""",
    "no handler is defined again": f"""{CRAY}
        #define PTL_EQ_HANDLER_NONE NULL
        ptl_eq_handler_t handler = PTL_EQ_HANDLER_NONE;""",
    "optional names are macros": f"""{CRAY}
        #if !defined PTL_IFACE_DUP || !defined PTL_MD_EVENT_AUTO_UNLINK_ENABLE
        #error
        #elif !defined PTL_MD_EVENT_MANUAL_UNLINK_ENABLE
        #error
        #endif""",
    "selectors work in the preprocessor": f"""{CRAY}
        #if !PTL_MD_LOCAL_ALIGN8 || !CRAY_QK_NAL || !PTL_IFACE_SS_ACCEL
        #error
        #elif NALID_FROM_IFACE(CRAY_QK_NAL) != PTL_IFACE_SS
        #error
        #endif""",
    "the default interface is chosen first": f"""#define PTL_IFACE_DEFAULT PTL_IFACE_SS
        {CRAY}
        #include <p3nal_utcp.h>
        char kept[PTL_IFACE_DEFAULT == PTL_IFACE_SS ? 1 : -1];""",
    "result names are used, and declared again": f"""{CRAY}
        const char **first = &ptl_err_str[PTL_OK];
        extern const char *ptl_err_str[];""",
    "event names are declared without const": f"{CRAY}extern char *ptl_event_str[];",
    "event names are declared with const": f"{CRAY}extern const char *ptl_event_str[];",
    "accelerated pids have an offset": f"""{CRAY}
        #ifdef CRAY_ACCEL
        int offset = ACCEL_PTLS_PID_SPACE_OFFSET;
        #endif""",
    "handles are integers": f"""{SANDIA}
        ptl_handle_ni_t ni = 0;
        int odd(ptl_handle_me_t me, ptl_handle_md_t md, ptl_handle_eq_t eq)
        {{ return (me | md | eq | ni) % 2 == 1; }}""",
    "the type of results is the program's to name": f"{CRAY}typedef int ptl_err_t;",
    "so is bool": f"{CRAY}typedef enum {{ false, true }} bool;",
    "Cray's pids are narrow": f"{CRAY}char narrow[PTL_PID_ANY == 0xFFFF ? 1 : -1];",
    "Sandia's are wide": f"{SANDIA}char wide[PTL_PID_ANY == 0xFFFFFFFF ? 1 : -1];",
}

SANDIA_PROGRAM = """
#include <portals3.h>
#include <p3nal_utcp.h>
#include <p3rt/p3rt.h>
#include <p3api/debug.h>
#include <stdio.h>
FILE *utcp_api_out, *utcp_lib_out;
int main(void)
{
    unsigned rank = 0, size = 0;
    ptl_process_id_t id = {0, 0};
    printf("%s ", PtlErrorStr(PtlSetRank(PTL_INVALID_HANDLE, -1, -1)));
    PtlGetRank(PTL_INVALID_HANDLE, &rank, &size);
    PtlGetRankId(PTL_INVALID_HANDLE, rank, &id);
    printf("%u %u %u %u", rank, size, id.nid, id.pid);
}
"""
CRAY_PROGRAM = """
#include <catamount/cnos_mpi_os.h>
#include <catamount/dclock.h>
#include <pmi.h>
#include <stdio.h>
extern "C" const char *ptl_event_str[];
int main()
{
    int spawned;
    printf("%s %d ", ptl_event_str[PTL_EVENT_ACK], PMI_Init(&spawned));
    printf("%d %d", cnos_get_size(), __cpu_mhz > 0 && dclock() > 0);
}
"""
JOB = {"PTL_MY_RID": "1", "PTL_NIDMAP": "4:5:6", "PTL_PIDMAP": "7:8:9"}


def check_syntax(standard, *files):
    command = ["gcc", "-x", LANGUAGES[standard], f"-std={standard}", *STRICT, f"-I{INCLUDE}"]
    result = subprocess.run([*command, "-fsyntax-only", *files], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def output_of(program, environment):
    return subprocess.check_output([program], env=environment, text=True, timeout=60)


@pytest.mark.parametrize("standard", LANGUAGES)
def test_each_header_compiles_alone_and_twice(standard, tmp_path):
    for number, header in enumerate(HEADERS):
        (tmp_path / f"{number}.c").write_text(f"#include <{header}>\n" * 2 + "int used;\n")
    check_syntax(standard, *tmp_path.iterdir())


@pytest.mark.parametrize("habit", HABITS)
def test_the_habits_of_old_programs_compile(habit, tmp_path):
    (tmp_path / "a.c").write_text(HABITS[habit] + "\n")
    check_syntax("c99", tmp_path / "a.c")


@pytest.fixture(scope="module")
def build(cnw, tmp_path_factory):
    def build(compiler, name, source, *flags):
        folder = tmp_path_factory.mktemp("client")
        (folder / name).write_text(source)
        result = cnw(compiler, name, *flags, cwd=folder)
        assert (result.returncode, result.stderr) == (0, "")
        return folder / "a.out"

    return build


@pytest.fixture(scope="module")
def sandia_program(build):
    return build("cc", "a.c", SANDIA_PROGRAM, "-lp3api", "-lp3lib", "-lp3rt", "-lp3utcp")


def test_sandias_libraries_link(sandia_program):
    assert output_of(sandia_program, JOB) == "PTL_OK 1 3 5 8"


@pytest.mark.parametrize(
    "change",
    [
        {"PTL_MY_RID": "3"},
        {"PTL_MY_RID": ""},
        {"PTL_MY_RID": "-1"},
        {"PTL_NIDMAP": "4::6"},
        {"PTL_NIDMAP": "4:5:"},
        {"PTL_NIDMAP": "4:5x:6"},
        {"PTL_NIDMAP": "4:4294967296:6"},
    ],
    ids=str,
)
def test_a_malformed_job_is_a_failure(sandia_program, change):
    assert output_of(sandia_program, JOB | change).startswith("PTL_FAIL 0 0 ")


def test_a_map_may_be_a_file(sandia_program, tmp_path):
    in_file = JOB | {"PTL_NIDMAP": str(tmp_path / "map")}
    (tmp_path / "map").write_text("4:5:6\0")
    assert output_of(sandia_program, in_file) == output_of(sandia_program, JOB)
    (tmp_path / "map").write_text("4:5:6")
    assert output_of(sandia_program, in_file).startswith("PTL_FAIL 0 0 ")


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_crays_programs_name_no_library(build, flags):
    client = build("c++", "a.cpp", CRAY_PROGRAM, *flags)
    assert output_of(client, JOB) == "PTL_EVENT_ACK 0 3 1"
    assert output_of(client, {}) == "PTL_EVENT_ACK -1 -1 1"


def test_a_program_without_portals_does_not_carry_it(build):
    contents = build("cc", "a.c", "int main(void) {}").read_bytes()
    assert b"libportals" not in contents
    assert b"__cpu_mhz" not in contents


def test_catamounts_calls_say_when_there_is_no_launcher(program):
    command = [program("portals_job"), "alone"]
    result = subprocess.run(command, env={}, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (0, "0 -1 -1 -1\n")
    assert "start the program with yod" in result.stderr
