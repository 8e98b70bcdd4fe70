/* The rank's memory: the state of each page, and Linux's calls on top of that. */
#ifndef PERSONALITY_MEMORY_H
#define PERSONALITY_MEMORY_H

#include "os/personality/personality.h"

#include <sys/mman.h>

#define MAX_MAPPING_BYTES (1UL << 47) /* the whole of a Linux process's address space */

/* pages.c. Ranges are page-aligned, rights are PROT_ bits, and failures are negated errnos. */
void pages_start(void);
uint64_t pages_end(void);                              /* of the program's part of memory */
bool pages_are_valid(uint64_t start, uint64_t length); /* within that part */
bool pages_are_free(uint64_t start, uint64_t length);
bool pages_are_mapped(uint64_t start, uint64_t length);
uint64_t pages_find_free(uint64_t length); /* the highest such range, or 0 */
uint64_t pages_free_bytes(void);
uint64_t pages_most_bytes(void);             /* that have been mapped at once */
uint64_t pages_free_above(uint64_t address); /* the bytes from there to the next that are in use */
uint64_t pages_free_below(uint64_t address);
unsigned pages_rights(uint64_t address);

/* How much of a mapped range, from its start, has the same rights and marks. */
uint64_t pages_alike(uint64_t start, uint64_t length);

long pages_map(uint64_t start, uint64_t length, unsigned rights); /* zeroed */
long pages_overlay(uint64_t start, uint64_t length, unsigned rights, uint64_t image_offset);
long pages_protect(uint64_t start, uint64_t length, unsigned rights);
long pages_unmap(uint64_t start, uint64_t length);

/* What mapped pages may be marked as. */
#define PAGES_FILE   0x10 /* they hold a file's bytes */
#define PAGES_SHARED 0x20 /* MAP_SHARED */

unsigned pages_marks(uint64_t address);
void pages_mark(uint64_t start, uint64_t length, unsigned marks);
bool pages_allow(uint64_t start, uint64_t length, unsigned rights);     /* all of them do */
bool pages_any_marked(uint64_t start, uint64_t length, unsigned marks); /* with all of these */

/* access.c: whether the program could read or write these bytes itself. */
bool can_read(const void *address, size_t length);
bool can_write(const void *address, size_t length);

/*
 * While a call waits, another thread may take its buffer away. This tells, of a buffer that was
 * sound before and may be the personality's own, whether it now lacks those rights.
 */
bool is_withdrawn(const void *address, size_t length, unsigned rights);

/* The length of a string of the program's; or -EFAULT, or -ENAMETOOLONG from `limit` on. */
long string_length(const char *string, size_t limit);

/* Copies to the program. Returns 0 or -EFAULT. */
long copy_out(void *to, const void *from, size_t length);

/* memory.c */
uint64_t memory_make_stack(uint64_t bytes); /* returns its top */
void memory_let_stack_execute(void);
void memory_start_heap(uint64_t program_end);

/* Memory for the rank's own files, out of the program's. NULL if there is none. */
char *buffer_take(uint64_t bytes);
void buffer_give(const char *buffer, uint64_t bytes);

long sys_brk(uint64_t end);
long sys_mmap(uint64_t address, uint64_t length, int rights, int flags, int fd, int64_t offset);
long sys_munmap(uint64_t address, uint64_t length);
long sys_mprotect(uint64_t address, uint64_t length, int rights);
long sys_madvise(uint64_t address, uint64_t length, int advice);
long sys_mlock(uint64_t address, uint64_t length);

/* remap.c */
long sys_mremap(uint64_t address, uint64_t old_length, uint64_t new_length, int flags,
                uint64_t new_address);

#endif
