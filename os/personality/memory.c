/*
 * Linux's memory calls. The heap grows up from the program, mappings come down from the stack, and
 * every page is there from the moment that it is mapped: there are no faults to serve later.
 */
#include "os/personality/memory.h"
#include "os/personality/shm.h"

#include <fcntl.h>

#define READ_WRITE  (PROT_READ | PROT_WRITE)
#define ALL_RIGHTS  (READ_WRITE | PROT_EXEC)
#define GUARD_BYTES (1UL << 20) /* below the stack, as on Linux */

#define UNSUPPORTED_FLAGS (MAP_GROWSDOWN | MAP_HUGETLB | MAP_SYNC)

static struct {
    uint64_t start, bytes;
} stack;

static struct {
    uint64_t start, end;
    uint64_t mapped_end; /* runs ahead of `end` to the next large page, where that is free */
} heap;

uint64_t memory_make_stack(uint64_t bytes)
{
    stack.bytes = round_up(bytes, PAGE_BYTES);
    uint64_t guard = pages_find_free(GUARD_BYTES + stack.bytes);

    stack.start = guard + GUARD_BYTES;
    if (!guard || pages_map(guard, GUARD_BYTES, 0) ||
        pages_map(stack.start, stack.bytes, READ_WRITE))
        fail_to_start(program_path(), "its stack does not fit in the rank's memory");
    return stack.start + stack.bytes;
}

void memory_let_stack_execute(void)
{
    pages_protect(stack.start, stack.bytes, ALL_RIGHTS);
}

void memory_start_heap(uint64_t program_end)
{
    heap.start = heap.end = heap.mapped_end = round_up(program_end, LARGE_PAGE_BYTES);
}

static bool extend_heap(uint64_t end)
{
    if (!pages_are_free(heap.mapped_end, end - heap.mapped_end) ||
        pages_map(heap.mapped_end, end - heap.mapped_end, READ_WRITE) < 0)
        return false;
    heap.mapped_end = end;
    return true;
}

/* malloc counts on what it gets back later being zero. */
static void shrink_heap(uint64_t end)
{
    uint64_t kept = lesser(round_up(end, LARGE_PAGE_BYTES), heap.mapped_end);
    uint64_t dirty_start = round_up(end, PAGE_BYTES);
    uint64_t dirty_end = lesser(round_up(heap.end, PAGE_BYTES), kept);

    if (kept < heap.mapped_end)
        pages_unmap(kept, heap.mapped_end - kept);
    if (dirty_start < dirty_end)
        pages_map(dirty_start, dirty_end - dirty_start, READ_WRITE);
    heap.mapped_end = kept;
}

/* This one reports failure by returning the old end. */
long sys_brk(uint64_t end)
{
    if (end < heap.start || end > RANK_START->memory_bytes)
        return (long)heap.end;
    if (end < heap.end)
        shrink_heap(end);
    if (end <= heap.mapped_end || extend_heap(round_up(end, LARGE_PAGE_BYTES)) ||
        extend_heap(round_up(end, PAGE_BYTES)))
        heap.end = end;
    return (long)heap.end;
}

/* Returns where a new mapping goes. */
static long place(uint64_t address, uint64_t length, int flags)
{
    if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))) {
        address = round_down(address, PAGE_BYTES);
        if (!pages_are_free(address, length))
            address = pages_find_free(length);
        bool is_too_high = (flags & MAP_32BIT) && address + length > INT32_MAX;
        return address && !is_too_high ? (long)address : -ENOMEM;
    }
    if (address % PAGE_BYTES != 0)
        return -EINVAL;
    if (!pages_are_valid(address, length))
        return -ENOMEM;
    return (flags & MAP_FIXED_NOREPLACE) && !pages_are_free(address, length) ? -EEXIST
                                                                             : (long)address;
}

/* Shares the node's one copy of a file that came with the job. */
static long overlay_file(uint64_t start, uint64_t length, unsigned rights,
                         const struct job_file *file, uint64_t offset)
{
    uint64_t file_bytes = round_up(file->size, PAGE_BYTES);
    uint64_t shared = offset < file_bytes ? lesser(file_bytes - offset, length) : 0;
    long result = shared ? pages_overlay(start, shared, rights, file->offset + offset) : 0;

    return result == 0 && shared < length ? pages_map(start + shared, length - shared, rights)
                                          : result;
}

/* Any other mapping of a file is a copy, made now. */
static long copy_file(uint64_t start, uint64_t length, unsigned rights, struct file *file,
                      uint64_t offset)
{
    long result = pages_map(start, length, READ_WRITE);

    if (result == 0)
        result = file_read(file, (void *)start, length, (int64_t)offset);
    if (result < 0) {
        pages_unmap(start, length);
        return result == -ESPIPE || result == -EISDIR ? -ENODEV : result;
    }
    pages_mark(start, length, PAGES_FILE);
    return rights == READ_WRITE ? 0 : pages_protect(start, length, rights);
}

static long check_file(const struct file *file, int rights, int flags)
{
    if (!file)
        return -EBADF;
    if ((file->flags & O_ACCMODE) == O_WRONLY)
        return -EACCES;
    bool is_shared = (flags & MAP_TYPE) != MAP_PRIVATE;
    if (!is_shared || !(rights & PROT_WRITE))
        return 0;
    if ((file->flags & O_ACCMODE) == O_RDONLY)
        return -EACCES;
    return file->in_pool ? 0 : -ENODEV; /* stores would be lost */
}

long sys_mmap(uint64_t address, uint64_t length, int rights, int flags, int fd, int64_t offset)
{
    struct file *file = flags & MAP_ANONYMOUS ? NULL : file_of(fd);

    if (length == 0 || offset < 0 || offset % PAGE_BYTES != 0 || (rights & ~ALL_RIGHTS) ||
        !(flags & (MAP_PRIVATE | MAP_SHARED)) || (flags & UNSUPPORTED_FLAGS))
        return -EINVAL;
    if (length > MAX_MAPPING_BYTES)
        return -ENOMEM;
    length = round_up(length, PAGE_BYTES);
    long result = flags & MAP_ANONYMOUS ? 0 : check_file(file, rights, flags);
    if (result == 0 && file && file->in_pool && (flags & MAP_TYPE) != MAP_PRIVATE)
        return rights & PROT_EXEC ? -EPERM : shm_map(file, length, flags, offset);
    long start = result < 0 ? result : place(address, length, flags);
    if (start < 0)
        return start;

    if (!file)
        result = pages_map(start, length, rights);
    else if (!file->in_image || (rights & PROT_WRITE) ||
             overlay_file(start, length, rights, file->in_image, offset) < 0)
        result = copy_file(start, length, rights, file, offset);
    if (result == 0 && (flags & MAP_SHARED))
        pages_mark(start, length, PAGES_SHARED);
    return result < 0 ? result : start;
}

/* Rounds a length up to whole pages, and checks that they are all mapped. */
static long check_mapped(uint64_t address, uint64_t *length)
{
    if (address % PAGE_BYTES != 0 || *length > MAX_MAPPING_BYTES)
        return -EINVAL;
    *length = round_up(*length, PAGE_BYTES);
    return *length == 0 || pages_are_mapped(address, *length) ? 0 : -ENOMEM;
}

/* Outside the program's part of memory, it has nothing mapped. */
long sys_munmap(uint64_t address, uint64_t length)
{
    if (length == 0 || check_mapped(address, &length) == -EINVAL ||
        address > MAX_MAPPING_BYTES - length)
        return -EINVAL;
    if (is_in_pool(address, length))
        return shm_unmap(address, length);
    uint64_t start = address > QK_RUNTIME_END ? address : QK_RUNTIME_END;
    uint64_t end = lesser(address + length, pages_end());

    return start < end ? pages_unmap(start, end - start) : 0;
}

long sys_mprotect(uint64_t address, uint64_t length, int rights)
{
    long result = check_mapped(address, &length);

    if (result < 0 || length == 0)
        return result;
    if (rights & PROT_GROWSDOWN) { /* the loader's way of making the whole stack executable */
        if (address - stack.start >= stack.bytes)
            return -EINVAL;
        length += address - stack.start;
        address = stack.start;
        rights &= ~PROT_GROWSDOWN;
    }
    if ((rights & PROT_WRITE) && pages_any_marked(address, length, PAGES_FILE | PAGES_SHARED))
        return -EACCES; /* no store would reach the file */
    return rights & ~ALL_RIGHTS ? -EINVAL : pages_protect(address, length, rights);
}

/* Zeroes private anonymous pages, keeping their rights. Shared ones keep their bytes too. */
static long discard(uint64_t start, uint64_t end)
{
    if (pages_any_marked(start, end - start, PAGES_FILE))
        return -EINVAL;
    while (start < end) {
        uint64_t length = pages_alike(start, end - start);

        if (!pages_any_marked(start, length, PAGES_SHARED))
            pages_map(start, length, pages_rights(start));
        start += length;
    }
    return 0;
}

long sys_madvise(uint64_t address, uint64_t length, int advice)
{
    long result = check_mapped(address, &length);

    if (result < 0 || length == 0)
        return result;
    switch (advice) {
    case MADV_DONTNEED:
        return discard(address, address + length);
    case MADV_NORMAL: /* these only hint, or ask for what already holds */
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_WILLNEED:
    case MADV_FREE:
    case MADV_HUGEPAGE:
    case MADV_DONTFORK:
    case MADV_DOFORK:
        return 0;
    default:
        return -EINVAL;
    }
}

/* Memory is never paged out. */
long sys_mlock(uint64_t address, uint64_t length)
{
    return pages_are_mapped(address, length) ? 0 : -ENOMEM;
}

char *buffer_take(uint64_t bytes)
{
    uint64_t length = round_up(bytes + !bytes, PAGE_BYTES), start = pages_find_free(length);

    return start && pages_map(start, length, PROT_READ | PROT_WRITE) == 0 ? (char *)start : NULL;
}

void buffer_give(const char *buffer, uint64_t bytes)
{
    pages_unmap((uint64_t)buffer, round_up(bytes + !bytes, PAGE_BYTES));
}
