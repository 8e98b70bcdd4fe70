/*
 * Locks, as queues in which each PE watches only its own memory. A lock's word on one PE, its home,
 * names the last node of its queue, or is 0. It has 32 bits, so that Fortran's INTEGER can be one.
 */
#include "portals/shmem/library.h"

/* What this PE's nodes are used for. Each thread that wants a lock has its own. */
static struct {
    const volatile void *lock;
    bool is_held;
} uses[LOCK_NODES];
static unsigned nodes_touched;

void sma_close_locks(void)
{
    memset(uses, 0, nodes_touched * sizeof *uses);
    nodes_touched = 0;
}

static uint32_t name_of(unsigned node)
{
    return (uint32_t)sma.pe * LOCK_NODES + node + 1;
}

/* These two take a node's name. The address is that of this PE's copy. */
static struct lock_node *node_named(uint32_t name)
{
    return &sma.control->lock_nodes[(name - 1) % LOCK_NODES];
}

static int owner_of(uint32_t name)
{
    return (int)((name - 1) / LOCK_NODES);
}

static unsigned take_node(struct call call, const volatile void *lock)
{
    unsigned node = 0;

    sma_check_running(call);
    sma_lock();
    while (node < nodes_touched && uses[node].lock)
        node++;
    if (node == LOCK_NODES)
        sma_fail(call.name, "a PE can hold or await at most %d locks", LOCK_NODES);
    nodes_touched = MAX(nodes_touched, node + 1);
    uses[node].lock = lock;
    sma.control->lock_nodes[node] = (struct lock_node){0};
    sma_unlock();
    return node;
}

static void set_use(unsigned node, const volatile void *held)
{
    sma_lock();
    uses[node].lock = held;
    uses[node].is_held = held != NULL;
    sma_unlock();
}

static unsigned find_held(struct call call, const volatile void *lock)
{
    unsigned node = 0;

    sma_lock();
    while (node < nodes_touched && (uses[node].lock != lock || !uses[node].is_held))
        node++;
    if (node == nodes_touched)
        sma_fail(call.name, "this PE does not hold the lock at %p", (const void *)lock);
    uses[node].is_held = false;
    sma_unlock();
    return node;
}

/* Returns the name that the word had. The locks of an array have different homes. */
static uint32_t change_last(struct call call, ptl_atomic_t atomic, volatile void *lock,
                            uint32_t name, uint32_t expected)
{
    struct place place = sma_locate(call, (void *)lock, sizeof name, sma.pe, TO_WRITE);
    int home = (int)(place.offset / sizeof(long) % sma.pes);
    uint32_t operands[] = {name, expected}, last;

    sma_atomic(sma_own(call), atomic, (void *)lock, operands, sizeof name, &last, home);
    if (last && owner_of(last) >= sma.pes)
        sma_fail(call.name, "the lock at %p was not set to 0 before its first use", (void *)lock);
    return last;
}

void shmem_set_lock(volatile long *lock)
{
    unsigned node = take_node(CALL, lock);
    uint32_t name = name_of(node);
    uint32_t before = change_last(CALL, PTL_ATOMIC_SWAP, lock, name, 0);

    if (before) {
        sma_put(sma_own(CALL), &node_named(before)->successor, &name, sizeof name,
                owner_of(before));
        while (!LOAD(node_named(name)->is_granted))
            sma_progress();
    }
    set_use(node, lock);
}

int shmem_test_lock(volatile long *lock)
{
    unsigned node = take_node(CALL, lock);
    bool was_set = change_last(CALL, PTL_ATOMIC_COMPARE_SWAP, lock, name_of(node), 0) != 0;

    set_use(node, was_set ? NULL : lock);
    return was_set;
}

void shmem_clear_lock(volatile long *lock)
{
    sma_quiet(CALL);
    unsigned node = find_held(CALL, lock);
    uint32_t name = name_of(node), next = LOAD(node_named(name)->successor), granted = true;

    if (next || change_last(CALL, PTL_ATOMIC_COMPARE_SWAP, lock, 0, name) != name) {
        while (!(next = LOAD(node_named(name)->successor)))
            sma_progress();
        sma_put(sma_own(CALL), &node_named(next)->is_granted, &granted, sizeof granted,
                owner_of(next));
    }
    set_use(node, NULL);
}
