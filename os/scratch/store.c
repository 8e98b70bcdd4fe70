/* The memory of /tmp: an eighth in cells for its structures, the rest in blocks for contents. */
#include "os/scratch/server.h"

#include <linux/magic.h>

#define CELL_SHARE   8
#define FAN_OUT_BITS 9
#define FAN_OUT      (1 << FAN_OUT_BITS)
#define SECTORS      (BLOCK_BYTES / 512)

_Static_assert(sizeof(struct node) <= sizeof(struct entry), "an entry is the largest of cells");
_Static_assert(FAN_OUT * sizeof(void *) == BLOCK_BYTES, "a block of the tree is all pointers");

/* What has never been taken is never touched, so an unused /tmp costs no time. */
static struct pool {
    size_t unit;
    uint64_t total, free;
    char *untouched, *end;
    void **returned;
} cells, blocks;

static void *take(struct pool *pool)
{
    void *piece = pool->returned ? (void *)pool->returned : pool->untouched;

    if (!pool->free)
        return NULL;
    pool->free--;
    if (pool->returned)
        pool->returned = *pool->returned;
    else
        pool->untouched += pool->unit;
    return memset(piece, 0, pool->unit);
}

static void give(struct pool *pool, void **piece)
{
    *piece = pool->returned;
    pool->returned = piece;
    pool->free++;
}

void store_start(char *memory, uint64_t bytes)
{
    uint64_t block_count = (bytes - bytes / CELL_SHARE) / BLOCK_BYTES;
    uint64_t cell_count = bytes / CELL_SHARE / sizeof(struct entry);
    char *border = memory + block_count * BLOCK_BYTES;

    blocks = (struct pool){BLOCK_BYTES, block_count, block_count, memory, border, NULL};
    cells =
        (struct pool){sizeof(struct entry), cell_count, cell_count, border, memory + bytes, NULL};
}

void scratch_tell_untouched(void (*hear)(const void *start, const void *end))
{
    hear(blocks.untouched, blocks.end);
    hear(cells.untouched, cells.end);
}

/* A file takes two cells: its node and its entry. */
void store_describe(struct statfs *status)
{
    *status = (struct statfs){
        .f_type = TMPFS_MAGIC,
        .f_bsize = BLOCK_BYTES,
        .f_frsize = BLOCK_BYTES,
        .f_blocks = blocks.total,
        .f_bfree = blocks.free,
        .f_bavail = blocks.free,
        .f_files = cells.total / 2,
        .f_ffree = cells.free / 2,
        .f_namelen = NAME_MAX,
    };
}

void *take_cell(void)
{
    return take(&cells);
}

void give_cell(void *cell)
{
    if (cell)
        give(&cells, cell);
}

static void *take_block(struct node *node)
{
    void *block = take(&blocks);

    node->status.st_blocks += block ? SECTORS : 0;
    return block;
}

static uint64_t blocks_under(unsigned height)
{
    return 1ULL << (FAN_OUT_BITS * height);
}

/* Makes the tree tall enough for a block. */
static bool reach(struct node *node, uint64_t index)
{
    for (; index >= blocks_under(node->height); node->height++) {
        void **top = node->blocks ? take_block(node) : NULL;

        if (node->blocks && !top)
            return false;
        if (top)
            top[0] = node->blocks;
        node->blocks = top;
    }
    return true;
}

/* NULL for a hole or, if it `makes` the block, when there is no room. */
static char *block_at(struct node *node, uint64_t offset, bool makes)
{
    uint64_t index = offset / BLOCK_BYTES;
    void **slot = &node->blocks;

    if (makes ? !reach(node, index) : index >= blocks_under(node->height))
        return NULL;
    for (unsigned height = node->height;; height--) {
        if (!*slot && makes)
            *slot = take_block(node);
        if (!*slot || height == 0)
            return *slot;
        slot = (void **)*slot + index / blocks_under(height - 1) % FAN_OUT;
    }
}

static uint64_t piece_at(uint64_t offset, uint64_t left)
{
    uint64_t room = BLOCK_BYTES - offset % BLOCK_BYTES;

    return left < room ? left : room;
}

int64_t contents_read(struct node *node, void *bytes, uint64_t length, uint64_t offset)
{
    uint64_t size = node->status.st_size;

    if (offset >= size)
        return 0;
    length = length < size - offset ? length : size - offset;
    for (uint64_t done = 0, piece; done < length; done += piece, offset += piece) {
        const char *block = block_at(node, offset, false);

        piece = piece_at(offset, length - done);
        if (block)
            memcpy((char *)bytes + done, block + offset % BLOCK_BYTES, piece);
        else
            memset((char *)bytes + done, 0, piece);
    }
    return (int64_t)length;
}

/* Writes as much as there is room for. */
int64_t contents_write(struct node *node, const void *bytes, uint64_t length, uint64_t offset)
{
    uint64_t done = 0;

    if (offset > MAX_FILE_BYTES - length)
        return -EFBIG;
    for (char *block; done < length && (block = block_at(node, offset, true));) {
        uint64_t piece = piece_at(offset, length - done);

        memcpy(block + offset % BLOCK_BYTES, (const char *)bytes + done, piece);
        done += piece;
        offset += piece;
    }
    if (done == 0)
        return length ? -ENOSPC : 0;
    if (offset > (uint64_t)node->status.st_size)
        node->status.st_size = (off_t)offset;
    note_change(node);
    return (int64_t)done;
}

/* Frees the blocks from `kept` on, under a slot whose first is `first`. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the tree, which MAX_FILE_BYTES keeps to 5
static void prune(struct node *node, void **slot, unsigned height, uint64_t first, uint64_t kept)
{
    if (!*slot || first + blocks_under(height) <= kept)
        return;
    for (unsigned i = 0; height > 0 && i < FAN_OUT; i++)
        prune(node, (void **)*slot + i, height - 1, first + i * blocks_under(height - 1), kept);
    if (first >= kept) {
        give(&blocks, *slot);
        *slot = NULL;
        node->status.st_blocks -= SECTORS;
    }
}

void contents_resize(struct node *node, uint64_t size)
{
    char *last = block_at(node, size, false);

    if (last)
        memset(last + size % BLOCK_BYTES, 0, BLOCK_BYTES - size % BLOCK_BYTES);
    prune(node, &node->blocks, node->height, 0, (size + BLOCK_BYTES - 1) / BLOCK_BYTES);
    if (!node->blocks)
        node->height = 0;
    node->status.st_size = (off_t)size;
}

/* If it fails, nothing beyond the file's end stays reserved. */
int contents_reserve(struct node *node, uint64_t offset, uint64_t length)
{
    if (length / BLOCK_BYTES > blocks.total)
        return -ENOSPC;
    for (uint64_t at = offset - offset % BLOCK_BYTES; at < offset + length; at += BLOCK_BYTES) {
        if (!block_at(node, at, true)) {
            contents_resize(node, node->status.st_size);
            return -ENOSPC;
        }
    }
    return 0;
}
