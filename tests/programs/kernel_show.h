/* Prints what calls give, in words that do not depend on addresses, so that kernels compare. */
#ifndef TESTS_KERNEL_SHOW_H
#define TESTS_KERNEL_SHOW_H

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE       4096L
#define MEGABYTE   (1L << 20)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS  (MAP_PRIVATE | MAP_ANONYMOUS)
#define NOWHERE    ((void *)8)

/* CALL shows success or the errno; FACT shows whether something that should hold does. */
#define CALL(call)  printf("%s: %s\n", #call, (long)(call) == -1 ? strerrorname_np(errno) : "ok")
#define FACT(claim) printf("%s: %s\n", #claim, (claim) ? "true" : "FALSE")

static inline char *map_pages(long pages)
{
    return mmap(NULL, pages * PAGE, READ_WRITE, ANONYMOUS, -1, 0);
}

static inline int all_are(const char *bytes, long length, char value)
{
    return bytes[0] == value && memcmp(bytes, bytes + 1, length - 1) == 0;
}

#endif
