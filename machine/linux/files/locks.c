/* Byte-range locks and flock's, held at yod so that they hold across nodes. */
#include "machine/linux/files/operations.h"
#include "machine/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#define END_OF_FILE INT64_MAX

struct waiter {
    TAILQ_ENTRY(waiter) link;
    uint64_t unique;
    struct fuse_lk_in wanted;
};

static TAILQ_HEAD(, waiter) waiters = TAILQ_HEAD_INITIALIZER(waiters);

static int64_t ask(const struct open_file *file, int command, const struct fuse_file_lock *lock,
                   struct flock *answer)
{
    int64_t length = lock->end == END_OF_FILE ? 0 : (int64_t)(lock->end - lock->start + 1);
    int64_t result =
        REMOTE(IO_LOCK, by_handle(file->handle),
               .argument = {command, lock->type, SEEK_SET, (int64_t)lock->start, length},
               .output = answer, .length = sizeof *answer);

    return result < 0 ? result : 0;
}

static int flock_wish(uint32_t type)
{
    return type == F_RDLCK ? LOCK_SH : type == F_WRLCK ? LOCK_EX : LOCK_UN;
}

static int64_t set_lock(const struct fuse_lk_in *in)
{
    struct open_file *file = open_file_numbered(in->fh);
    struct flock answer;

    if (in->lk_flags & FUSE_LK_FLOCK)
        return REMOTE(IO_FLOCK, by_handle(file->handle), .argument = {flock_wish(in->lk.type)});
    int64_t error = ask(file, F_SETLK, &in->lk, &answer);

    if (!error)
        file->lock_owner = in->owner;
    return error;
}

int64_t serve_getlk(const struct request *request)
{
    const struct fuse_lk_in *in = request->input;
    struct fuse_lk_out *out = request->output;
    struct flock held;
    int64_t error = ask(open_file_numbered(in->fh), F_GETLK, &in->lk, &held);

    if (error)
        return error;
    out->lk = (struct fuse_file_lock){
        .start = held.l_start,
        .end = held.l_len ? held.l_start + held.l_len - 1 : END_OF_FILE,
        .type = held.l_type,
    };
    return sizeof *out;
}

static void give_result(uint64_t unique, const struct fuse_lk_in *wanted, int64_t result)
{
    const struct inode *inode = open_file_numbered(wanted->fh)->inode;

    if (result == 0 && wanted->lk.type != F_UNLCK && may_go_stale(inode))
        reply_when_fresh(unique, (struct fuse_notify_inval_inode_out){.ino = inode_number(inode)},
                         "", 0);
    else
        reply(unique, result, NULL);
}

int64_t serve_setlk(const struct request *request)
{
    const struct fuse_lk_in *in = request->input;
    int64_t error = set_lock(in);
    struct waiter *waiter;

    if (error != -EAGAIN || request->header->opcode != FUSE_SETLKW) {
        give_result(request->header->unique, in, error);
        return NO_REPLY;
    }
    waiter = allocate(1, sizeof *waiter);
    *waiter = (struct waiter){.unique = request->header->unique, .wanted = *in};
    TAILQ_INSERT_TAIL(&waiters, waiter, link);
    return NO_REPLY;
}

static void end_wait(struct waiter *waiter, int64_t result)
{
    give_result(waiter->unique, &waiter->wanted, result);
    TAILQ_REMOVE(&waiters, waiter, link);
    free(waiter);
}

bool retry_locks(void)
{
    for (struct waiter *waiter = TAILQ_FIRST(&waiters), *next; waiter; waiter = next) {
        int64_t error = set_lock(&waiter->wanted);

        next = TAILQ_NEXT(waiter, link);
        if (error != -EAGAIN)
            end_wait(waiter, error);
    }
    return !TAILQ_EMPTY(&waiters);
}

/* Every other request has been answered before its interrupt is read. */
int64_t serve_interrupt(const struct request *request)
{
    const struct fuse_interrupt_in *in = request->input;
    struct waiter *waiter = TAILQ_FIRST(&waiters);

    while (waiter && waiter->unique != in->unique)
        waiter = TAILQ_NEXT(waiter, link);
    if (waiter)
        end_wait(waiter, -EINTR);
    return NO_REPLY;
}

void release_locks(struct open_file *file, uint64_t owner)
{
    const struct fuse_file_lock everything = {.end = END_OF_FILE, .type = F_UNLCK};
    struct flock answer;

    if (file->lock_owner != owner)
        return;
    ask(file, F_SETLK, &everything, &answer);
    file->lock_owner = 0;
}
