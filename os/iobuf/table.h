/* Which descriptor is which file. Every regular file is listed, buffered or not. */
#ifndef IOBUF_TABLE_H
#define IOBUF_TABLE_H

#include <dlfcn.h>
#include <errno.h>
#include <sys/stat.h>

#include "os/iobuf/file.h"

#define TABLE_SIZE 4096 /* higher descriptors are never buffered */

/* Marks a function that stands in for the C library's, and gives it another name as well. */
#define EXPORT             __attribute__((visibility("default")))
#define ALIAS(alias, name) __asm__(".globl " #alias "\n.set " #alias ", " #name)

/* The function that this library's `name` stands in for. */
#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic real;                                                                 \
        if (!real)                                                                                 \
            real = dlsym(RTLD_NEXT, #name);                                                        \
        (__typeof__(&(name)))(void *)real;                                                         \
    })

/* The same for a function of `library`, which is not among the next objects if dlopen brought it.
 */
static inline void *find_function(const char *library, const char *name)
{
    return dlsym(RTLD_NEXT, name) ?: dlsym(dlopen(library, RTLD_LAZY), name);
}

typedef void file_action(struct file *file);

/* Turns a count or a negated errno into a result of the C library's. */
static inline int64_t as_result(int64_t result)
{
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

/* Until this is called, nothing is listed. */
void table_start(const struct params *chosen);

/* Lists a descriptor that has just been opened. `may_buffer` false overrules the patterns. */
void table_adopt(int fd, const char *path, int flags, bool may_buffer);

/* Lists `copy` as a duplicate of `fd`, unless it is negative. */
void table_duplicate(int fd, int copy);

/* Flushes and unlists a descriptor that is about to close. Returns 0 or a negated errno. */
int table_forget(int fd);

/*
 * Returns the locked file, or NULL if the kernel can serve the descriptor unaided. In a signal
 * handler that interrupted a call on the same file, it is FILE_IN_USE.
 */
struct file *table_lock(int fd);
void table_unlock(struct file *file);
#define FILE_IN_USE ((struct file *)-1)

/* These act on a descriptor's file, on one by its status or name, and on all. They keep errno. */
void table_apply(int fd, file_action *action);
bool table_apply_to_inode(dev_t device, ino_t inode, file_action *action); /* false if none */
void table_apply_to_path(int directory, const char *path, file_action *action);
void table_apply_to_written(file_action *action);
void table_apply_to_all(file_action *action);

/* Flushes a descriptor's file, for a call that can fail. Returns 0 or a negated errno. */
int table_flush(int fd, file_action *action);

/* Writes everything back for good. False if any buffered write was ever lost. */
bool table_finish(void);

/* In a new process, whose other threads are gone. */
void table_restart(void);

#endif
