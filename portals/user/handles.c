/* The handles of match entries and descriptors, which the library chooses and the core returns. */
#include "portals/user/library.h"

#define BELOW_KIND ((1U << PTL_KIND_SHIFT) - 1)

static struct ptl_handles *table_of(uint32_t kind)
{
    return kind == PTL_KIND_ME ? &ptl_library.entries : &ptl_library.descriptors;
}

static bool is_current(ptl_handle_any_t handle)
{
    const struct ptl_handles *table = table_of(ptl_kind(handle));

    return ptl_slot(handle) < table->used && table->slots[ptl_slot(handle)] == handle;
}

void ptl_forget_handle(ptl_handle_any_t handle)
{
    struct ptl_handles *table = table_of(ptl_kind(handle));

    if (ptl_kind(handle) == 0 || !is_current(handle))
        return;
    table->slots[ptl_slot(handle)] &= BELOW_KIND;
    table->free[table->free_count++] = ptl_slot(handle);
}

void ptl_collect_freed(void)
{
    const struct ptl_shared *shared = ptl_library.shared;
    uint32_t mask = 2 * ptl_library.settings.capacity - 1;

    while (ptl_library.freed_seen != __atomic_load_n(&shared->freed_count, __ATOMIC_ACQUIRE))
        ptl_forget_handle(shared->freed[ptl_library.freed_seen++ & mask]);
}

ptl_handle_any_t ptl_next_generation(ptl_handle_any_t last, enum ptl_handle_kind kind,
                                     uint32_t slot)
{
    uint32_t generation = ((last | (PTL_MAX_CAPACITY - 1)) + 1) & BELOW_KIND;

    return (uint32_t)kind << PTL_KIND_SHIFT | generation | slot;
}

/* Returns PTL_HANDLE_NONE if all are in use. The last slot freed is the first taken. */
ptl_handle_any_t ptl_new_handle(enum ptl_handle_kind kind)
{
    struct ptl_handles *table = table_of(kind);

    ptl_collect_freed();
    if (table->free_count == 0 && table->used == ptl_library.settings.capacity)
        return PTL_HANDLE_NONE;
    if (table->free_count == 0) { /* begin past any generation from before the last PtlNIFini */
        table->slots[table->used] = ptl_library.handles_made << PTL_SLOT_BITS;
        table->free[table->free_count++] = table->used++;
    }
    uint32_t slot = table->free[--table->free_count];

    ptl_library.handles_made++;
    table->slots[slot] = ptl_next_generation(table->slots[slot], kind, slot);
    return table->slots[slot];
}

static bool exists(ptl_handle_any_t handle)
{
    return handle == PTL_THE_NI || ptl_find_reader(handle) || ptl_is_live(handle, PTL_KIND_ME) ||
           ptl_is_live(handle, PTL_KIND_MD);
}

int PtlNIHandle(ptl_handle_any_t handle, ptl_handle_ni_t *ni)
{
    int result = ptl_enter(PTL_HANDLE_INVALID);

    if (result != PTL_OK)
        return result;
    if (!exists(handle))
        return ptl_leave(PTL_HANDLE_INVALID);
    if (ni)
        *ni = PTL_THE_NI;
    return ptl_leave(ni ? PTL_OK : PTL_SEGV);
}

int PtlHandleIsEqual(ptl_handle_any_t first, ptl_handle_any_t second)
{
    return first == second;
}
