/* Decides whether some bytes are a whole ELF file that a node can load. */
#ifndef YOD_EXECUTABLE_H
#define YOD_EXECUTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct executable {
    const char *interpreter; /* within the bytes; NULL if the file names no loader */
    bool has_entry;          /* which a mere library has not */
    uint64_t span_bytes;     /* of address space, in whole pages */
    uint64_t writable_bytes; /* of which every rank needs its own copy */
};

/* Returns NULL, or what is wrong, in words that follow the file's name: "is truncated". */
const char *executable_inspect(const void *bytes, size_t size, struct executable *executable);

#endif
