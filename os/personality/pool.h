/*
 * The pool: memory that a node's ranks share, if the job asks for it. Each has all of it at
 * QK_POOL_VIEW. They divide it into the files of /dev/shm by a table at its start, with no help
 * from the QK or the PCT, so they must trust each other with it.
 */
#ifndef PERSONALITY_POOL_H
#define PERSONALITY_POOL_H

#include "os/personality/personality.h"

#include <linux/limits.h>

#define POOL_FILES 2048

/* Its bytes are one piece of the pool, which can move only while no rank has it mapped. */
struct pool_file {
    uint32_t references; /* its name, its opens and its mappings. 0 if this is free */
    uint32_t mode;
    uint64_t size, mapped_bytes;
    char *bytes;
    struct pool_file *above; /* the next by address, among those that have bytes */
    char name[NAME_MAX + 1]; /* empty once it is unlinked */
};

static inline bool is_in_pool(uint64_t start, uint64_t length)
{
    uint64_t offset = start - QK_POOL_VIEW;

    return offset < RANK_START->pool_bytes && length <= RANK_START->pool_bytes - offset;
}

/* These need the lock, which the node's ranks share. Failures are negated errnos. */
void pool_lock(void);
void pool_unlock(void);
struct pool_file *pool_file_numbered(uint64_t number); /* NULL past the last that was ever used */
struct pool_file *pool_find(const char *name);
struct pool_file *pool_create(const char *name, unsigned mode); /* NULL if the table is full */
long pool_resize(struct pool_file *file, uint64_t size);
void pool_release(struct pool_file *file); /* drops a reference */
uint64_t pool_free_bytes(void);

#endif
