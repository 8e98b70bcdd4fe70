#include "os/personality/pool.h"

#include <errno.h>

/* The pool starts as zeros, and so with no file. */
struct table {
    uint32_t is_locked;
    uint32_t files_used;
    char *fresh; /* no file has ever had the bytes from here up */
    struct pool_file *lowest;
    struct pool_file files[POOL_FILES];
};

#define TABLE      ((struct table *)QK_POOL_VIEW)
#define FIRST_BYTE ((char *)round_up(QK_POOL_VIEW + sizeof(struct table), PAGE_BYTES))
#define END        ((char *)QK_POOL_VIEW + RANK_START->pool_bytes)

_Static_assert(sizeof(struct table) < LARGE_PAGE_BYTES / 2, "the least pool has room for files");

void pool_lock(void)
{
    while (__atomic_exchange_n(&TABLE->is_locked, true, __ATOMIC_ACQUIRE))
        __builtin_ia32_pause();
}

void pool_unlock(void)
{
    __atomic_store_n(&TABLE->is_locked, false, __ATOMIC_RELEASE);
}

struct pool_file *pool_file_numbered(uint64_t number)
{
    return number < TABLE->files_used ? &TABLE->files[number] : NULL;
}

static uint64_t room_of(const struct pool_file *file)
{
    return round_up(file->size, PAGE_BYTES);
}

struct pool_file *pool_find(const char *name)
{
    for (struct pool_file *file = TABLE->files; file < TABLE->files + TABLE->files_used; file++)
        if (file->name[0] && strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

struct pool_file *pool_create(const char *name, unsigned mode)
{
    struct pool_file *file = TABLE->files;

    while (file < TABLE->files + POOL_FILES && file->references)
        file++;
    if (file == TABLE->files + POOL_FILES)
        return NULL;
    TABLE->files_used += file == TABLE->files + TABLE->files_used;
    *file = (struct pool_file){.references = 1, .mode = mode};
    memcpy(file->name, name, strlen(name) + 1);
    return file;
}

static void put_in(struct pool_file *file)
{
    struct pool_file **link = &TABLE->lowest;

    while (*link && (*link)->bytes < file->bytes)
        link = &(*link)->above;
    file->above = *link;
    *link = file;
}

static void take_out(struct pool_file *file)
{
    struct pool_file **link = &TABLE->lowest;

    while (*link && *link != file)
        link = &(*link)->above;
    if (*link)
        *link = file->above;
}

/* Where the free bytes below a file end; with NULL, those above all. */
static char *start_of(const struct pool_file *file)
{
    return file ? file->bytes : END;
}

static char *lowest_gap(uint64_t room)
{
    char *start = FIRST_BYTE;

    for (const struct pool_file *next = TABLE->lowest; (uint64_t)(start_of(next) - start) < room;
         next = next->above) {
        if (!next)
            return NULL;
        start = next->bytes + room_of(next);
    }
    return start;
}

/* To the lowest gap that is large enough, of which its own bytes may be a part. */
static long move(struct pool_file *file, uint64_t room)
{
    take_out(file);
    char *start = lowest_gap(room);

    if (start)
        file->bytes = file->bytes ? memmove(start, file->bytes, file->size) : start;
    if (file->bytes)
        put_in(file);
    return start ? 0 : -ENOSPC;
}

static void hand_out(char *start, char *end)
{
    if (start < TABLE->fresh)
        memset(start, 0, lesser(end - start, TABLE->fresh - start));
    if (end > TABLE->fresh)
        TABLE->fresh = end;
}

/* A mapped file keeps its place, and so cannot shrink by whole pages. */
long pool_resize(struct pool_file *file, uint64_t size)
{
    uint64_t room = round_up(lesser(size, RANK_START->pool_bytes), PAGE_BYTES);
    bool fits = file->bytes && room <= (uint64_t)(start_of(file->above) - file->bytes);

    if (file->mapped_bytes && room < room_of(file))
        return -EBUSY;
    if (room && !fits && (file->mapped_bytes || move(file, room) < 0))
        return -ENOSPC;
    if (!room) {
        take_out(file);
        file->bytes = NULL;
    }
    if (room)
        hand_out(file->bytes + lesser(file->size, size), file->bytes + room);
    file->size = size;
    return 0;
}

void pool_release(struct pool_file *file)
{
    if (--file->references == 0)
        take_out(file);
}

uint64_t pool_free_bytes(void)
{
    uint64_t bytes = END - FIRST_BYTE;

    for (const struct pool_file *file = TABLE->lowest; file; file = file->above)
        bytes -= room_of(file);
    return bytes;
}
