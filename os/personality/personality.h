/*
 * The Linux personality: the library that makes a CNW process look like a Linux one to the program
 * in it. It serves memory, time, signals and identity itself, and ships file calls to yod. It has
 * no more rights than the program, so a bug here ends only its own rank.
 *
 * Functions named sys_ are Linux's system calls, and return a negated errno on failure.
 */
#ifndef PERSONALITY_PERSONALITY_H
#define PERSONALITY_PERSONALITY_H

#include "os/include/job.h"
#include "os/lib/runtime.h"
#include "os/personality/thread.h"

#include <errno.h>
#include <string.h>

#define JOB ((const struct job_image *)QK_SHARED_VIEW)

static inline const struct job_file *job_files(void)
{
    return job_at(JOB, JOB->files.offset);
}

/* The program's real path. */
static inline const char *program_path(void)
{
    return job_at(JOB, job_files()[0].path);
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Says on standard error why the rank cannot start, and ends it. */
_Noreturn void fail_to_start(const char *subject, const char *problem);

#endif
