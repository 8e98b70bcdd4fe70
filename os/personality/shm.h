/* What the ranks of a job with `yod -shm` can do with each other's memory. */
#ifndef PERSONALITY_SHM_H
#define PERSONALITY_SHM_H

#include "os/lib/listing.h"
#include "os/personality/files.h"
#include "os/personality/pool.h"

#include <sys/statfs.h>

#define SHM_FOLDER "/dev/shm"

/* shm.c: the files of SHM_FOLDER. Failures are negated errnos. */
const char *shm_name_in(const char *path); /* NULL unless the path is directly in the folder */
void shm_look_up(const char *name, struct file *file); /* only describes it */
long shm_open_file(const char *name, int flags, unsigned mode);
long shm_unlink_file(const char *name);
long shm_truncate(const struct file *file, int64_t size, bool only_grows);
long shm_truncate_named(const char *name, int64_t size);
bool shm_list_one(struct listing *listing, uint64_t number, int64_t next);
void shm_describe_folder(struct statfs *status);

/* shm_mappings.c. Ranges are whole pages. */
long shm_map(const struct file *file, uint64_t length, int flags, uint64_t offset);
long shm_unmap(uint64_t address, uint64_t length);

/* neighbours.c */
long sys_process_vm_readv(int pid, const struct iovec *own, unsigned long own_count,
                          const struct iovec *theirs, unsigned long their_count,
                          unsigned long flags);
long sys_process_vm_writev(int pid, const struct iovec *own, unsigned long own_count,
                           const struct iovec *theirs, unsigned long their_count,
                           unsigned long flags);

#endif
