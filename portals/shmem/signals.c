/*
 * How the PEs of a collective routine tell each other things. Any two PEs come to the routines that
 * they share in the same order, so each only counts what it has sent the other and had from it.
 * Nothing is ever reset, and no pSync is needed.
 *
 * A signal follows the sender's earlier puts, and a sender may be any number of them ahead. A note
 * carries a few bytes. A routine may send a PE one only if nobody leaves before everybody has
 * entered: the sender is then at most one ahead, and two places for notes are enough.
 */
#include "portals/shmem/library.h"

#include <stdlib.h>

#define LONGEST_LOG_STRIDE 30

static struct counts {
    uint64_t signals_sent, signals_taken, notes_sent, notes_taken;
} *counts; /* by PE */

static bool is_in_collective;

void sma_open_signals(struct call call)
{
    counts = sma_allocate(call.name, sma.pes, sizeof *counts);
}

void sma_close_signals(void)
{
    free(counts);
}

struct active_set sma_enter_set(struct call call, int start, int log_stride, int size)
{
    sma_check_running(call);
    if (sma_is_ending())
        sma_end_at_once();
    if (start < 0 || size < 1 || log_stride < 0 || log_stride > LONGEST_LOG_STRIDE ||
        start + ((int64_t)(size - 1) << log_stride) >= sma.pes)
        sma_fail(call.name,
                 "PE_start %d, logPE_stride %d and PE_size %d are not a set of the job's %d PEs",
                 start, log_stride, size, sma.pes);
    struct active_set set = {
        sma_own(call), start, 1 << log_stride, size, (sma.pe - start) >> log_stride, false};

    if (set.own < 0 || set.own >= size || sma_member(&set, set.own) != sma.pe)
        sma_fail(call.name,
                 "this PE is not in the set of PE_start %d, logPE_stride %d and PE_size %d", start,
                 log_stride, size);
    if (__atomic_exchange_n(&is_in_collective, true, __ATOMIC_ACQUIRE))
        sma_fail(call.name, "another thread of this PE is in a collective routine");
    return set;
}

void sma_leave_set(void)
{
    __atomic_store_n(&is_in_collective, false, __ATOMIC_RELEASE);
}

void sma_signal(const struct active_set *set, int to)
{
    int pe = sma_member(set, to);
    uint64_t count = ++counts[pe].signals_sent;

    sma_put(set->call, &sma.control->inboxes[sma.pe].signals, &count, sizeof count, pe);
}

void sma_await_signal(const struct active_set *set, int from)
{
    int pe = sma_member(set, from);
    uint64_t count = ++counts[pe].signals_taken;

    while (LOAD(sma.control->inboxes[pe].signals) < count)
        sma_progress();
}

/* A short put is stored from its first word to its last, so the label comes after the payload. */
void sma_send_note(const struct active_set *set, int to, const void *payload, size_t bytes)
{
    int pe = sma_member(set, to);
    uint64_t number = ++counts[pe].notes_sent;
    struct note note = {.label = 2 * number + set->sends_intents};

    memcpy(note.payload, payload, bytes);
    sma_put(set->call, &sma.control->inboxes[sma.pe].notes[number % 2], &note, sizeof note, pe);
}

void sma_receive_note(const struct active_set *set, int from, void *payload, size_t bytes)
{
    int pe = sma_member(set, from);
    uint64_t number = ++counts[pe].notes_taken;
    const struct note *note = &sma.control->inboxes[pe].notes[number % 2];

    while (LOAD(note->label) / 2 != number)
        sma_progress();
    if (note->label % 2 != set->sends_intents)
        sma_fail_to_meet(set->call);
    memcpy(payload, note->payload, bytes);
}
