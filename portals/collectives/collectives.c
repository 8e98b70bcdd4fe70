/*
 * Node-aware collectives, which yod preloads for MPI_COLL_OPT_ON. Only one rank of each node uses
 * the network. Each level is one of MPICH's own collectives, and so is any call that does not suit
 * two levels, or that has a mistake for MPICH to report.
 */
#include <stdbool.h>
#include <stdlib.h>

#include "hierarchy.h"

#define RESULT_TAG 0

/* What a reduction combines, and how. */
struct reduction {
    int count;
    MPI_Datatype type;
    MPI_Op op;
};

static int report(MPI_Comm comm, int error)
{
    if (error != MPI_SUCCESS)
        PMPI_Comm_call_errhandler(comm, error);
    return error;
}

static bool leads(const struct hierarchy *levels)
{
    return levels->leaders != MPI_COMM_NULL;
}

static bool has_rank(const struct hierarchy *levels, int rank)
{
    return levels && rank >= 0 && rank < levels->size;
}

/* Going by nodes changes the order of the operands. */
static bool may_reorder(struct reduction what)
{
    int commutes = 0;
    if (what.count > 0 && what.type != MPI_DATATYPE_NULL && what.op != MPI_OP_NULL)
        PMPI_Op_commutative(what.op, &commutes);
    return commutes;
}

/* As MPI_Reduce, except that any rank's `mine` may be its `result`. */
static int reduce(const void *mine, void *result, struct reduction what, int root, MPI_Comm level)
{
    int rank;
    PMPI_Comm_rank(level, &rank);
    if (rank != root)
        result = NULL;
    else if (mine == result)
        mine = MPI_IN_PLACE;
    return PMPI_Reduce(mine, result, what.count, what.type, what.op, root, level);
}

static int allreduce(const struct hierarchy *levels, const void *mine, void *result,
                     struct reduction what)
{
    int error = reduce(mine, result, what, LEADER, levels->node);
    if (!error && leads(levels))
        error =
            PMPI_Allreduce(MPI_IN_PLACE, result, what.count, what.type, what.op, levels->leaders);
    return error ?: PMPI_Bcast(result, what.count, what.type, LEADER, levels->node);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    const struct hierarchy *levels = hierarchy_of(comm);
    struct reduction what = {count, datatype, op};
    if (!levels || !may_reorder(what) || sendbuf == recvbuf || recvbuf == MPI_IN_PLACE)
        return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    const void *mine = sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
    return report(comm, allreduce(levels, mine, recvbuf, what));
}

int MPI_Barrier(MPI_Comm comm)
{
    const struct hierarchy *levels = hierarchy_of(comm);
    if (!levels)
        return PMPI_Barrier(comm);
    char token = 0; /* MPICH would skip a reduction of nothing */
    int error =
        reduce(&token, &token, (struct reduction){1, MPI_BYTE, MPI_BOR}, LEADER, levels->node);
    if (!error && leads(levels))
        error = PMPI_Barrier(levels->leaders);
    return report(comm, error ?: PMPI_Bcast(&token, 1, MPI_BYTE, LEADER, levels->node));
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    const struct hierarchy *levels = hierarchy_of(comm);
    if (!has_rank(levels, root))
        return PMPI_Bcast(buffer, count, datatype, root, comm);
    struct position source = levels->positions[root];
    bool leader_needs_it_first =
        levels->positions[levels->rank].node == source.node && source.local != LEADER;

    int error = MPI_SUCCESS;
    if (leader_needs_it_first)
        error = PMPI_Bcast(buffer, count, datatype, source.local, levels->node);
    if (!error && leads(levels))
        error = PMPI_Bcast(buffer, count, datatype, source.node, levels->leaders);
    if (!error && !leader_needs_it_first)
        error = PMPI_Bcast(buffer, count, datatype, LEADER, levels->node);
    return report(comm, error);
}

/* Room for the operands, or NULL. The caller frees `*memory`. */
static void *make_room(struct reduction what, void **memory)
{
    MPI_Aint lower, extent, first_byte, span;
    PMPI_Type_get_extent(what.type, &lower, &extent);
    PMPI_Type_get_true_extent(what.type, &first_byte, &span);
    MPI_Aint to_last = (what.count - 1) * extent;
    *memory = malloc(span + labs(to_last) + 1);
    return *memory ? (char *)*memory - first_byte - (to_last < 0 ? to_last : 0) : NULL;
}

/* `partial` is where a leader gathers its node's operands. */
static int reduce_to(const struct hierarchy *levels, int root, const void *mine, void *partial,
                     void *result, struct reduction what)
{
    struct position target = levels->positions[root], own = levels->positions[levels->rank];
    int error = reduce(mine, partial, what, LEADER, levels->node);
    if (!error && leads(levels))
        error = reduce(partial, partial, what, target.node, levels->leaders);
    if (error || own.node != target.node || target.local == LEADER)
        return error;
    if (leads(levels))
        return PMPI_Send(partial, what.count, what.type, target.local, RESULT_TAG, levels->node);
    if (levels->rank == root)
        return PMPI_Recv(result, what.count, what.type, LEADER, RESULT_TAG, levels->node,
                         MPI_STATUS_IGNORE);
    return MPI_SUCCESS;
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm)
{
    const struct hierarchy *levels = hierarchy_of(comm);
    struct reduction what = {count, datatype, op};
    bool is_root = levels && levels->rank == root;
    bool is_mistaken =
        is_root ? sendbuf == recvbuf || recvbuf == MPI_IN_PLACE : sendbuf == MPI_IN_PLACE;
    if (!has_rank(levels, root) || !may_reorder(what) || is_mistaken)
        return PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);

    void *memory = NULL, *partial = is_root ? recvbuf : NULL;
    if (leads(levels) && !is_root) {
        partial = make_room(what, &memory);
        if (!memory)
            return report(comm, MPI_ERR_NO_MEM);
    }
    const void *mine = sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
    int error = reduce_to(levels, root, mine, partial, recvbuf, what);
    free(memory);
    return report(comm, error);
}
