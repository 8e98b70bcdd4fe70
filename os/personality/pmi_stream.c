/* The rank's stream to yod's PMI server. What the node knows, it answers itself. */
#include "os/load/keys.h"
#include "os/personality/files.h"
#include "os/personality/memory.h"

static char answer[KEYS_ANSWER_BYTES];
static size_t answer_length, answer_taken;

static long read_pmi(struct file *file, void *buffer, size_t length, int64_t offset)
{
    if (answer_taken == answer_length || offset != IO_STREAM)
        return shipped_kind.read(file, buffer, length, offset);
    length = lesser(length, answer_length - answer_taken);
    memcpy(buffer, answer + answer_taken, length);
    answer_taken += length;
    return (long)length;
}

/*
 * MPICH's MPI_Abort only tells yod, and then returns to a program that does not expect it. So the
 * rank waits here to be killed, reading a reply that never comes.
 */
static void hold_if_aborting(struct file *file, const void *request, long length)
{
    static const char command[] = "cmd=abort";
    char reply;

    if (length < (long)sizeof command - 1 || memcmp(request, command, sizeof command - 1) != 0)
        return;
    while (shipped_kind.read(file, &reply, 1, IO_STREAM) == -EINTR)
        ;
}

static long write_pmi(struct file *file, const void *buffer, size_t length, int64_t offset)
{
    if (answer_taken == answer_length && offset == IO_STREAM) {
        answer_taken = 0;
        answer_length = keys_answer(JOB, buffer, length, answer);
        if (answer_length > 0)
            return (long)length;
    }
    long result = shipped_kind.write(file, buffer, length, offset);

    if (result > 0 && can_read(buffer, result))
        hold_if_aborting(file, buffer, result);
    return result;
}

static long poll_pmi(const struct file *file, int events)
{
    return answer_taken < answer_length ? READABLE | WRITABLE : shipped_kind.poll(file, events);
}

static long close_pmi(const struct file *file)
{
    return shipped_kind.close(file);
}

const struct file_kind pmi_kind = {read_pmi, write_pmi, poll_pmi, close_pmi};
