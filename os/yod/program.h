/* The files that travel with a job: the program, and whatever its loader will open. */
#ifndef YOD_PROGRAM_H
#define YOD_PROGRAM_H

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "os/yod/environment.h"

struct program_file {
    char *path; /* absolute */
    const void *bytes;
    size_t size;
    struct stat status; /* all zero for a file that only the job has */
};

struct program {
    char *directory;            /* the working directory */
    struct program_file *files; /* the first is the executable */
    size_t file_count;
    uint64_t file_bytes;
    uint64_t span_bytes;     /* the address space that they take when loaded */
    uint64_t writable_bytes; /* the part of it that ranks cannot share */
};

/*
 * Finds and checks them all, or gives up, naming the file and what is wrong with it. The
 * environment gains whatever the program needs to load CNW's MPICH.
 */
struct program program_gather(const char *name, struct environment *environment);

/* Adds a file that exists only in the job. The bytes must last until the image is built. */
void program_add_text(struct program *program, const char *path, const char *bytes, size_t size);

void program_free(struct program *program);

#endif
