/* A rank's first steps: what exec does on Linux. */
#include "os/lib/format.h"
#include "os/personality/memory.h"
#include "os/personality/paths.h"
#include "os/personality/program.h"
#include "os/personality/ship.h"
#include "os/personality/signals.h"

#define CANNOT_EXECUTE 126 /* as a shell has it */

void fail_to_start(const char *subject, const char *problem)
{
    char line[512];
    size_t length =
        format(line, sizeof line, "rank %u: %s: %s\n", RANK_START->rank, subject, problem);

    ship_write(IO_STDERR, line, length, IO_STREAM);
    runtime_exit(CANNOT_EXECUTE, 0, 0);
}

_Noreturn void personality_main(void)
{
    ptl_handle_ni_t ni;
    struct program program;

    if (!runtime_start(&ni) || !ship_start(ni))
        runtime_exit(CANNOT_EXECUTE, 0, 0);
    threads_start();
    files_start();
    paths_start();
    pages_start();

    uint64_t stack_top = memory_make_stack(JOB->stack_bytes);
    program_load(&program);
    this_thread()->call.rip = program.first_instruction;
    this_thread()->call.rsp = program_fill_stack(&program, stack_top);
    give_lock();
    leave_by_upcall();
}
