/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The profiler's counts: for each block of translated code, what each core spent there. The guest
 * has no part in it, and runs as it would otherwise. The counts live in a mapped file, which is
 * therefore whole whenever the node is stopped. cnw.profile.counts reads it.
 *
 * A block is known by the contents of its page, which are the same wherever a kernel has mapped it.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "qemu/error-report.h"
#include "tcg/tcg-op.h"

#include <elf.h>
#include <zlib.h>

#include "lockstep.h"

#define MOST_BLOCKS (4 << 20) /* any more share the first; the file is sparse */

enum window {
    WINDOW_AHEAD,
    WINDOW_OPEN,
    WINDOW_CLOSED,
};

struct tally {
    int64_t instructions, stalled_ps;
};

struct block {
    uint64_t address;
    uint64_t page;      /* its CRC-32, and its Adler-32 below that */
    uint64_t is_in_elf; /* the page begins as an ELF file does, as a vDSO's first does */
    struct tally tallies[];
};

static struct counts {
    uint64_t cores, instruction_ps, window, block_count;
    int64_t first_ps, last_ps; /* at which a block was entered within the window */
    char blocks[];
} *counts;

static struct {
    struct tally *tally; /* of the block that it is in */
    int64_t trap_ps;     /* for the next block, which is the kernel's */
} places[LOCKSTEP_CORES];

static size_t block_bytes(uint64_t cores)
{
    return sizeof(struct block) + cores * sizeof(struct tally);
}

static struct block *block_numbered(uint64_t number)
{
    return (struct block *)&counts->blocks[number * block_bytes(counts->cores)];
}

void profile_start(void)
{
    const struct profile_settings *settings = &lockstep_settings.profile;
    uint64_t cores = lockstep_cores_end - lockstep_cores;
    size_t bytes = sizeof *counts + MOST_BLOCKS * block_bytes(cores);

    if (!settings->file)
        return;
    int fd = open(settings->file, O_RDWR | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (fd < 0 || ftruncate(fd, bytes) < 0 ||
        (counts = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) == MAP_FAILED) {
        error_report("cannot write %s: %s", settings->file, strerror(errno));
        _exit(EXIT_FAILURE);
    }
    close(fd);
    *counts = (struct counts){
        .cores = cores, .instruction_ps = lockstep_settings.instruction_ps, .block_count = 1};
}

static uint64_t sum_of(const uint8_t *page)
{
    return (uint64_t)crc32(0, page, TARGET_PAGE_SIZE) << 32 | adler32(1, page, TARGET_PAGE_SIZE);
}

void lockstep_block_begins(const TranslationBlock *code, uint64_t address, const void *bytes)
{
    if (!counts)
        return;
    struct block *block = block_numbered(0);

    if (bytes && counts->block_count < MOST_BLOCKS) {
        const uint8_t *page = (const uint8_t *)bytes - (address & ~TARGET_PAGE_MASK);

        block = block_numbered(counts->block_count++);
        *block = (struct block){address, sum_of(page), memcmp(page, ELFMAG, SELFMAG) == 0};
    }
    gen_helper_lockstep_entered(cpu_env, tcg_constant_ptr(block), tcg_constant_ptr(code));
}

/* Whether this is the entry that the mark waits for. */
static bool reaches(struct profile_mark *mark, const struct block *block)
{
    return mark->place == block->page + (block->address & ~TARGET_PAGE_MASK) && mark->entries &&
           --mark->entries == 0;
}

void helper_lockstep_entered(CPUArchState *env, void *entered, void *code)
{
    struct profile_settings *settings = &lockstep_settings.profile;
    struct block *block = entered;
    int core = env_cpu(env)->cpu_index;
    struct tally *tally = &block->tallies[core];

    if (reaches(&settings->from, block) && counts->window == WINDOW_AHEAD) {
        counts->window = WINDOW_OPEN;
        counts->first_ps = charges_now(env_cpu(env));
    }
    if (reaches(&settings->to, block))
        counts->window = WINDOW_CLOSED;
    if (counts->window == WINDOW_OPEN) {
        tally->instructions += ((const TranslationBlock *)code)->icount;
        tally->stalled_ps += places[core].trap_ps;
        counts->last_ps = charges_now(env_cpu(env));
    }
    places[core].tally = tally;
    places[core].trap_ps = 0;
}

/* Where a core's time goes now. */
static struct tally *tally_of(const CPUState *cpu)
{
    static struct tally unheeded;
    struct tally *tally = places[cpu->cpu_index].tally;

    return tally && counts->window == WINDOW_OPEN ? tally : &unheeded;
}

void lockstep_block_cut_short(const CPUState *cpu, int instructions_left)
{
    tally_of(cpu)->instructions -= instructions_left;
}

void profile_stalled(const CPUState *cpu, int64_t ps)
{
    tally_of(cpu)->stalled_ps += ps;
}

void profile_trapped(const CPUState *cpu, int64_t ps)
{
    places[cpu->cpu_index].trap_ps += ps;
}
