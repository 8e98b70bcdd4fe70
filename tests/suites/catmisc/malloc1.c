/* Churns the heap, runs it dry, and grows one block until it has most of the rank's memory. */
#include "tests/programs/kernel_show.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

#define BLOCKS      256
#define TURNS       3000
#define LARGEST_LOG 19 /* twice the size from which the library uses mmap */
#define SLACK_BYTES                                                                                \
    (5 * MEGABYTE) /* a large page on each side of the heap's start, and headers                   \
                    */
#define STEP_BYTES (256 * 1024L)

static struct block {
    char *bytes;
    long length;
    char mark;
} blocks[BLOCKS];

static long free_bytes(void)
{
    struct sysinfo information;

    sysinfo(&information);
    return (long)information.freeram;
}

/* Returns whether the block held what it should, before and after. */
static bool renew(struct block *block, long length)
{
    bool is_sound = !block->bytes || all_are(block->bytes, block->length, block->mark);
    long way = random() % 4, alignment = 16L << random() % 12;

    if (way == 0 && block->bytes) {
        block->bytes = realloc(block->bytes, length); // NOLINT(*-realloc-usage)
        is_sound &=
            all_are(block->bytes, length < block->length ? length : block->length, block->mark);
    } else {
        free(block->bytes);
        block->bytes = way == 1 ? calloc(length, 1) : memalign(alignment, length);
        is_sound &=
            way == 1 ? all_are(block->bytes, length, 0) : (long)block->bytes % alignment == 0;
    }
    block->length = length;
    block->mark = (char)(1 + random() % 100);
    memset(block->bytes, block->mark, length);
    return is_sound;
}

static bool survives_churning(void)
{
    bool is_sound = true;

    for (int turn = 0; turn < TURNS; turn++) {
        struct block *block = &blocks[random() % BLOCKS];
        long most = 2L << random() % LARGEST_LOG;

        is_sound &= renew(block, 1 + random() % most);
    }
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i].bytes);
    return is_sound;
}

/* Takes all that there is, in pieces of that size, and gives it back. Returns how much that was. */
static long drain(long piece)
{
    void **last = NULL;
    long total = 0;

    errno = 0;
    for (void **next; (next = malloc(piece)) != NULL; last = next, total += piece)
        *next = last;
    int error = errno;

    for (void **before; last; last = before) {
        before = *last;
        free(last);
    }
    malloc_trim(0);
    return error == ENOMEM ? total : -1;
}

/* Returns the size that it reached with its bytes intact. Past half, it has no room for a copy. */
static long grow_one_block(void)
{
    char *bytes = NULL;
    long length = 0, kept = 0;

    for (char *grown; (grown = realloc(bytes, length + STEP_BYTES)) != NULL; length += STEP_BYTES) {
        bytes = grown;
        memset(bytes + length, (char)(1 + length / STEP_BYTES), STEP_BYTES);
    }
    while (kept < length && all_are(bytes + kept, STEP_BYTES, (char)(1 + kept / STEP_BYTES)))
        kept += STEP_BYTES;
    free(bytes);
    return kept == length ? length : -1;
}

int main(void)
{
    static char buffer[PAGE];
    long room = free_bytes();

    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    FACT(grow_one_block() > room - SLACK_BYTES);
    FACT(drain(MEGABYTE) > room - SLACK_BYTES);
    FACT(drain(room / 2) == room / 2);
    FACT(drain(2 * room) == 0);
    FACT(survives_churning());
    FACT(drain(1000) > room - SLACK_BYTES);
    return 0;
}
