/*
 * One byte of state for each page of the rank's memory, kept at the top of it. An address is its
 * own offset in physical memory, so finding free addresses and finding free memory are one thing.
 */
#include "os/personality/memory.h"

#define RIGHTS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define IN_USE 0x08
#define MARKS  (PAGES_FILE | PAGES_SHARED)

_Static_assert(PROT_READ == QK_READ && PROT_WRITE == QK_WRITE && PROT_EXEC == QK_EXECUTE,
               "rights pass to the QK as they are");

static uint8_t *states;
static uint64_t end_page; /* of the program's part */
static uint64_t pages_used, most_pages_used;
static uint64_t free_limit; /* no page from this one up is free */

/* From the last search, so that the next need not pass the same small holes again. */
static struct {
    uint64_t wanted; /* no run of this many free pages reaches above `limit` */
    uint64_t limit;
} passed;

void pages_start(void)
{
    uint64_t bytes = round_up(RANK_START->memory_bytes / PAGE_BYTES, PAGE_BYTES);

    states = (uint8_t *)(RANK_START->memory_bytes - bytes);
    qk_call(QK_MAP, (long)states, (long)bytes, QK_READ | QK_WRITE, 0);
    end_page = free_limit = (uint64_t)states / PAGE_BYTES;
}

uint64_t pages_end(void)
{
    return end_page * PAGE_BYTES;
}

bool pages_are_valid(uint64_t start, uint64_t length)
{
    uint64_t end = pages_end();

    return start >= QK_RUNTIME_END && start <= end && length <= end - start;
}

/* Whether the range is valid, and each page that it touches has `value` in the bits of `mask`. */
static bool all_are(uint64_t start, uint64_t length, uint8_t mask, uint8_t value)
{
    if (!pages_are_valid(start, length))
        return false;
    for (uint64_t page = start / PAGE_BYTES; page * PAGE_BYTES < start + length; page++)
        if ((states[page] & mask) != value)
            return false;
    return true;
}

bool pages_are_free(uint64_t start, uint64_t length)
{
    return all_are(start, length, IN_USE, 0);
}

bool pages_are_mapped(uint64_t start, uint64_t length)
{
    return all_are(start, length, IN_USE, IN_USE);
}

bool pages_any_marked(uint64_t start, uint64_t length, unsigned marks)
{
    for (uint64_t page = start / PAGE_BYTES; page * PAGE_BYTES < start + length; page++)
        if ((states[page] & marks) == marks)
            return true;
    return false;
}

unsigned pages_rights(uint64_t address)
{
    return states[address / PAGE_BYTES] & RIGHTS;
}

unsigned pages_marks(uint64_t address)
{
    return states[address / PAGE_BYTES] & MARKS;
}

uint64_t pages_alike(uint64_t start, uint64_t length)
{
    const uint8_t *state = &states[start / PAGE_BYTES];
    uint64_t count = 0;

    while (count < length / PAGE_BYTES && state[count] == state[0])
        count++;
    return count * PAGE_BYTES;
}

uint64_t pages_find_free(uint64_t length)
{
    const uint64_t first_page = QK_RUNTIME_END / PAGE_BYTES;
    uint64_t wanted = length / PAGE_BYTES;
    uint64_t found = 0;

    while (free_limit > first_page && states[free_limit - 1])
        free_limit--;
    bool has_passed = passed.wanted && wanted >= passed.wanted;

    for (uint64_t page = has_passed ? lesser(passed.limit, free_limit) : free_limit;
         page > first_page; page--) {
        found = states[page - 1] ? 0 : found + 1;
        if (found != wanted)
            continue;
        if (wanted > 1 && (!has_passed || wanted == passed.wanted)) {
            passed.wanted = wanted;
            passed.limit = page - 1 + wanted;
        }
        return (page - 1) * PAGE_BYTES;
    }
    return 0;
}

uint64_t pages_free_bytes(void)
{
    return pages_end() - QK_RUNTIME_END - pages_used * PAGE_BYTES;
}

uint64_t pages_most_bytes(void)
{
    return most_pages_used * PAGE_BYTES;
}

uint64_t pages_free_above(uint64_t address)
{
    return pages_are_free(address, PAGE_BYTES) ? pages_alike(address, pages_end() - address) : 0;
}

uint64_t pages_free_below(uint64_t address)
{
    uint64_t start = address;

    while (start > QK_RUNTIME_END && !states[start / PAGE_BYTES - 1])
        start -= PAGE_BYTES;
    return address - start;
}

static void update(uint64_t start, uint64_t length, uint8_t kept, uint8_t added)
{
    uint8_t *state = &states[start / PAGE_BYTES];

    for (uint64_t i = 0; i < length / PAGE_BYTES; i++)
        state[i] = (state[i] & kept) | added;
}

/* Gives pages a new state, whatever they had. A word holds the states of eight. */
static void replace(uint64_t start, uint64_t length, uint8_t state)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX, count = length / PAGE_BYTES;
    uint8_t *first = &states[start / PAGE_BYTES], *next = first;

    for (; next + sizeof(word) <= first + count; next += sizeof(word)) /* the product sums them */
        pages_used -= (*(word *)next / IN_USE & each_byte) * each_byte >> 56;
    for (; next < first + count; next++)
        pages_used -= *next != 0;
    memset(first, state, count);
    pages_used += state ? count : 0;
    if (pages_used > most_pages_used)
        most_pages_used = pages_used;
}

/* The processor has no page that can be written or run but not read. */
static unsigned effective(unsigned rights)
{
    return rights ? rights | PROT_READ : 0;
}

long pages_map(uint64_t start, uint64_t length, unsigned rights)
{
    long result = qk_call(QK_MAP, (long)start, (long)length, rights | QK_CLEAR, 0);

    if (result == 0)
        replace(start, length, IN_USE | effective(rights));
    return result;
}

long pages_overlay(uint64_t start, uint64_t length, unsigned rights, uint64_t image_offset)
{
    long result = qk_call(QK_OVERLAY, (long)start, (long)length, rights, (long)image_offset);

    if (result == 0)
        replace(start, length, IN_USE | PAGES_FILE | effective(rights));
    return result;
}

long pages_protect(uint64_t start, uint64_t length, unsigned rights)
{
    long result = qk_call(QK_PROTECT, (long)start, (long)length, rights, 0);

    if (result == 0)
        update(start, length, IN_USE | MARKS, effective(rights));
    return result;
}

long pages_unmap(uint64_t start, uint64_t length)
{
    long result = qk_call(QK_MAP, (long)start, (long)length, 0, 0);

    if (result == 0)
        replace(start, length, 0);
    if ((start + length) / PAGE_BYTES > free_limit)
        free_limit = (start + length) / PAGE_BYTES;
    uint64_t reach = (start + length) / PAGE_BYTES + passed.wanted; /* with a small hole above it */

    if (reach > passed.limit)
        passed.limit = reach;
    return result;
}

void pages_mark(uint64_t start, uint64_t length, unsigned marks)
{
    update(start, length, UINT8_MAX, marks);
}

bool pages_allow(uint64_t start, uint64_t length, unsigned rights)
{
    return all_are(start, length, rights, rights);
}
