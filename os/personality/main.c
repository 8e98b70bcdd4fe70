/* A rank's first steps: what exec does on Linux. */
#include "os/lib/format.h"
#include "os/personality/memory.h"
#include "os/personality/paths.h"
#include "os/personality/program.h"
#include "os/personality/ship.h"
#include "os/personality/signals.h"

#define CANNOT_EXECUTE 126 /* as a shell has it */

static struct thread main_thread;

void fail_to_start(const char *subject, const char *problem)
{
    char line[512];
    size_t length =
        format(line, sizeof line, "rank %u: %s: %s\n", RANK_START->rank, subject, problem);

    ship_write(IO_STDERR, line, length, IO_STREAM);
    runtime_exit(CANNOT_EXECUTE, 0, 0);
}

static void set_up_thread(struct thread *thread)
{
    thread->self = thread;
    thread->call_stack_top = &thread->call + 1;
    thread->upcall_stack_top = thread->upcall_stack + sizeof thread->upcall_stack;
    thread->signal_stack.ss_flags = SS_DISABLE;
    qk_call(QK_SET_SEGMENTS, 0, (long)thread, 0, 0);
    qk_call(QK_SET_UPCALL, (long)&thread->upcall, 0, 0, 0);
}

_Noreturn void personality_main(void)
{
    ptl_handle_ni_t ni;
    struct program program;

    if (!runtime_start(&ni) || !ship_start(ni))
        runtime_exit(CANNOT_EXECUTE, 0, 0);
    set_up_thread(&main_thread);
    files_start();
    paths_start();
    pages_start();

    uint64_t stack_top = memory_make_stack(JOB->stack_bytes);
    program_load(&program);
    main_thread.call.rip = program.first_instruction;
    main_thread.call.rsp = program_fill_stack(&program, stack_top);
    leave_by_upcall();
}
