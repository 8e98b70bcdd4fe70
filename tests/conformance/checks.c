/* Expectations. The first that is not met ends the rank, and so the job. */
#include "suite.h"

#include <stdio.h>

#define HANG_MS 100000 /* just within the tests' own patience, so that a hang names its line */

const char *current_case = "start";

static _Noreturn void fail(const char *text, const char *found, const char *wanted,
                           const char *file, int line)
{
    (void)fprintf(stderr, "FAILED %s, rank %d: %s:%d: %s is %s, not %s\n", current_case, rank,
                  basename(file), line, text, found, wanted);
    exit(EXIT_FAILURE);
}

void expect(uint64_t found, uint64_t wanted, const char *text, const char *file, int line)
{
    char numbers[2][32];

    if (found == wanted)
        return;
    (void)snprintf(numbers[0], sizeof numbers[0], "%ld", (long)found);
    (void)snprintf(numbers[1], sizeof numbers[1], "%ld", (long)wanted);
    fail(text, numbers[0], numbers[1], file, line);
}

void expect_result(int found, int wanted, const char *text, const char *file, int line)
{
    if (found != wanted)
        fail(text, PtlErrorStr(found), PtlErrorStr(wanted), file, line);
}

ptl_event_t await(ptl_handle_eq_t eq, ptl_event_kind_t kind, const char *file, int line)
{
    ptl_event_t event;
    int which;

    expect_result(PtlEQPoll(&eq, 1, HANG_MS, &event, &which), PTL_OK, "the wait", file, line);
    if (event.type != kind)
        fail("the event", PtlEventKindStr(event.type), PtlEventKindStr(kind), file, line);
    expect(event.ni_fail_type, PTL_NI_OK, "ni_fail_type", file, line);
    return event;
}

ptl_event_t await_pair(ptl_handle_eq_t eq, ptl_event_kind_t start, const char *file, int line)
{
    ptl_event_t first = await(eq, start, file, line);
    ptl_event_t last = await(eq, start + 1, file, line);

    expect(last.link, first.link, "the END's link", file, line);
    expect(last.md_handle, first.md_handle, "the END's md_handle", file, line);
    expect(last.match_bits, first.match_bits, "the END's match_bits", file, line);
    expect(last.rlength, first.rlength, "the END's rlength", file, line);
    expect(last.mlength, first.mlength, "the END's mlength", file, line);
    expect(last.offset, first.offset, "the END's offset", file, line);
    expect(last.hdr_data, first.hdr_data, "the END's hdr_data", file, line);
    expect(last.sequence != first.sequence, true, "a new sequence", file, line);
    return last;
}

bool take_bytes(char *found, const char *wanted, size_t length)
{
    bool is_same = memcmp(found, wanted, length) == 0;

    memset(found, 0, length);
    return is_same;
}

bool is_same_process(ptl_process_id_t first, ptl_process_id_t second)
{
    return first.nid == second.nid && first.pid == second.pid;
}
