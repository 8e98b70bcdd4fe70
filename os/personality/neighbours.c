/* One copy between the memories of two ranks of a node. */
#include "os/personality/identity.h"
#include "os/personality/memory.h"
#include "os/personality/shm.h"

/* The first core of the rank with that pid, or a negated errno. */
static long core_of(int pid)
{
    const struct job_node *node = job_at(JOB, JOB->nodes.offset);
    const uint32_t *ranks = job_at(JOB, JOB->ranks.offset);

    while (node->nid != this_node.nid)
        node++;
    for (uint32_t place = 0; place < node->ranks; place++)
        if (pid_of_rank(ranks[node->first_slot + place]) == pid)
            return job_first_core(JOB, node, this_node.cores, place);
    return -ESRCH;
}

/* Drops what has been copied, and takes up the next piece that is not empty. False at the end. */
static bool advance(struct iovec *piece, size_t done, const struct iovec **next,
                    const struct iovec *end)
{
    piece->iov_base = (char *)piece->iov_base + done;
    piece->iov_len -= done;
    while (!piece->iov_len && *next < end)
        *piece = *(*next)++;
    return piece->iov_len;
}

static long copy(long call, int pid, const struct iovec *own, unsigned long own_count,
                 const struct iovec *theirs, unsigned long their_count)
{
    if (own_count > MAX_PIECES || their_count > MAX_PIECES)
        return -EINVAL;
    if (!can_read(own, own_count * sizeof *own) || !can_read(theirs, their_count * sizeof *theirs))
        return -EFAULT;
    const struct iovec *own_end = own + own_count, *their_end = theirs + their_count;
    struct iovec here = {0}, there = {0};
    long core = core_of(pid), total = 0, done = 0;

    while (core >= 0 && advance(&here, done, &own, own_end) &&
           advance(&there, done, &theirs, their_end)) {
        size_t length = lesser(lesser(here.iov_len, there.iov_len), QK_MOST_COPIED);

        done = (call == QK_COPY_FROM ? can_write : can_read)(here.iov_base, length)
                   ? qk_call(call, core, (long)there.iov_base, (long)here.iov_base, (long)length)
                   : -EFAULT;
        if (done == -EPERM && RANK_START->pool_bytes)
            done = -ESRCH; /* it has ended */
        if (done < 0)
            return total ?: done;
        total += done;
    }
    return core < 0 ? core : total;
}

long sys_process_vm_readv(int pid, const struct iovec *own, unsigned long own_count,
                          const struct iovec *theirs, unsigned long their_count,
                          unsigned long flags)
{
    return flags ? -EINVAL : copy(QK_COPY_FROM, pid, own, own_count, theirs, their_count);
}

long sys_process_vm_writev(int pid, const struct iovec *own, unsigned long own_count,
                           const struct iovec *theirs, unsigned long their_count,
                           unsigned long flags)
{
    return flags ? -EINVAL : copy(QK_COPY_TO, pid, own, own_count, theirs, their_count);
}
