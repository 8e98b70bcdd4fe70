/* Barriers, by dissemination. Their notes say why each PE has come, so that a mismatch shows. */
#include "portals/shmem/library.h"

_Static_assert(sizeof(struct intent) <= NOTE_BYTES, "an intent is one note");

static bool disseminate(struct call call, int start, int log_stride, int size, struct intent own)
{
    if (sma_is_ending())
        return true;
    struct active_set set = sma_enter_set(call, start, log_stride, size);
    struct intent other;

    set.sends_intents = true;
    own.is_shared = true;
    for (int distance = 1; distance < size; distance *= 2) {
        sma_send_note(&set, (set.own + distance) % size, &own, sizeof own);
        sma_receive_note(&set, (set.own + size - distance) % size, &other, sizeof other);
        own.is_shared &= memcmp(&own, &other, sizeof own) == 0;
    }
    sma_leave_set();
    return own.is_shared;
}

/* A barrier of all PEs. Each learns whether they all had the same intent. */
bool sma_agree(struct call call, struct intent intent)
{
    return disseminate(call, 0, 0, sma.pes, intent);
}

void sma_fail_to_meet(struct call call)
{
    sma_fail(call.name, "another PE has called a different collective routine, has given "
                        "different arguments, or has ended");
}

void sma_meet(struct call call, struct intent intent)
{
    if (!sma_agree(call, intent))
        sma_fail_to_meet(call);
}

static void meet(struct call call, enum purpose purpose, int start, int log_stride, int size)
{
    struct intent intent = {.purpose = purpose, .arguments = {start, size}};

    if (purpose == FOR_BARRIER && !sma_is_ending())
        sma_quiet(call);
    if (!disseminate(call, start, log_stride, size, intent))
        sma_fail_to_meet(call);
}

void shmem_barrier_all(void)
{
    meet(CALL, FOR_BARRIER, 0, 0, sma.pes);
}

void shmem_sync_all(void)
{
    meet(CALL, FOR_SYNC, 0, 0, sma.pes);
}

void shmem_barrier(int PE_start, int logPE_stride, int PE_size, long *pSync)
{
    meet(CALL, FOR_BARRIER, PE_start, logPE_stride, PE_size);
}

void shmem_sync(int PE_start, int logPE_stride, int PE_size, long *pSync)
{
    meet(CALL, FOR_SYNC, PE_start, logPE_stride, PE_size);
}
