/* The stack that a program starts on, as the x86-64 ABI lays it out. */
#include "os/lib/format.h"
#include "os/personality/identity.h"
#include "os/personality/program.h"
#include "os/personality/signals.h"
#include "os/personality/timing.h"

#include <cpuid.h>
#include <elf.h>

#define RANDOM_BYTES   16
#define RANK_VARIABLES 2 /* which the node adds to the job's environment */

extern const char embedded_start[]; /* the vDSO */

struct iovec auxiliary_vector;

static char *push(char **top, const void *bytes, size_t length)
{
    *top -= length;
    return memcpy(*top, bytes, length);
}

static size_t bytes_of(struct job_array strings)
{
    const char *first = job_at(JOB, strings.offset);
    const char *next = first;

    for (uint64_t i = 0; i < strings.count; i++)
        next += strlen(next) + 1;
    return next - first;
}

/* Writes a pointer to each of `count` strings that lie back to back, and then a null one. */
static uint64_t *list(uint64_t *word, const char *string, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++, string += strlen(string) + 1)
        *word++ = (uint64_t)string;
    *word++ = 0;
    return word;
}

static uint64_t processor_features(void)
{
    uint32_t eax, ebx, ecx, edx;

    __cpuid(1, eax, ebx, ecx, edx);
    return edx;
}

uint64_t program_fill_stack(const struct program *program, uint64_t stack_top)
{
    size_t argument_bytes = bytes_of(JOB->arguments);
    size_t environment_bytes = bytes_of(JOB->environment);
    uint64_t pointers = (JOB->arguments.count + 1) + (JOB->environment.count + RANK_VARIABLES + 1);
    char *top = (char *)stack_top;
    char rank[32];
    char random[RANDOM_BYTES];

    if (argument_bytes + environment_bytes + pointers * sizeof(char *) > JOB->stack_bytes / 2)
        fail_to_start(program_path(), "its arguments and environment do not fit on its stack");
    fill_with_random(random, sizeof random);
    const char *path = push(&top, program_path(), strlen(program_path()) + 1);
    push(&top, rank, format(rank, sizeof rank, "PMI_RANK=%u", RANK_START->rank) + 1);
    push(&top, rank, format(rank, sizeof rank, "PTL_MY_RID=%u", RANK_START->rank) + 1);
    const char *environment = push(&top, job_at(JOB, JOB->environment.offset), environment_bytes);
    const char *arguments = push(&top, job_at(JOB, JOB->arguments.offset), argument_bytes);

    const uint64_t auxiliary[][2] = {
        {AT_SYSINFO_EHDR, (uint64_t)embedded_start},
        {AT_HWCAP, processor_features()},
        {AT_MINSIGSTKSZ, SIGNAL_FRAME_BYTES},
        {AT_PAGESZ, PAGE_BYTES},
        {AT_CLKTCK, TICKS_PER_SECOND},
        {AT_PHDR, program->headers},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, program->header_count},
        {AT_BASE, program->loader_base},
        {AT_ENTRY, program->entry},
        {AT_UID, JOB->uid},
        {AT_EUID, JOB->uid},
        {AT_GID, JOB->gid},
        {AT_EGID, JOB->gid},
        {AT_SECURE, 0},
        {AT_EXECFN, (uint64_t)path},
        {AT_RANDOM, (uint64_t)push(&top, random, sizeof random)},
        {AT_PLATFORM, (uint64_t)"x86_64"},
        {AT_NULL, 0},
    };
    uint64_t start = round_down((uint64_t)top - sizeof auxiliary - (1 + pointers) * 8, 16);
    uint64_t *word = (uint64_t *)start;

    *word++ = JOB->arguments.count;
    word = list(word, arguments, JOB->arguments.count);
    word = list(word, environment, JOB->environment.count + RANK_VARIABLES);
    auxiliary_vector = (struct iovec){memcpy(word, auxiliary, sizeof auxiliary), sizeof auxiliary};
    return start;
}
