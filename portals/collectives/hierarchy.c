#include "hierarchy.h"

#include <catamount/cnos_mpi_os.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Each takes two of MPICH's 2,048 contexts, which the program must not run out of. */
#define HIERARCHY_LIMIT 64

/* Given as its nid by a rank that is at that limit. */
#define NO_ROOM (-1)

struct member {
    int nid, rank;
};

static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static int key;
static int own_nid;
static atomic_int hierarchies;

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory) {
        (void)fputs("MPI_COLL_OPT_ON: the rank's heap is full\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static int forget(MPI_Comm, int, void *attribute, void *)
{
    struct hierarchy *hierarchy = attribute;
    if (!hierarchy)
        return MPI_SUCCESS;
    if (hierarchy->leaders != MPI_COMM_NULL)
        PMPI_Comm_free(&hierarchy->leaders);
    PMPI_Comm_free(&hierarchy->node);
    free(hierarchy);
    hierarchies--;
    return MPI_SUCCESS;
}

static void prepare(void)
{
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
    cnos_nidpid_map_t *map;
    if (cnos_get_nidpid_map(&map) > 0) {
        own_nid = (int)map[cnos_get_rank()].nid;
        free(map);
    }
}

static int by_node_then_rank(const void *first, const void *second)
{
    const struct member *one = first, *other = second;
    return one->nid != other->nid ? one->nid - other->nid : one->rank - other->rank;
}

/* Fills in the positions, and returns the number of nodes, or 0 if some rank has no room. */
static int locate(MPI_Comm comm, struct hierarchy *hierarchy)
{
    struct member self = {hierarchies < HIERARCHY_LIMIT ? own_nid : NO_ROOM, hierarchy->rank};
    struct member *members = allocate(hierarchy->size * sizeof *members);
    bool known = PMPI_Allgather(&self, 1, MPI_2INT, members, 1, MPI_2INT, comm) == MPI_SUCCESS;
    qsort(members, hierarchy->size, sizeof *members, by_node_then_rank);

    int nodes = 0, local = 0;
    for (int i = 0; known && members[0].nid != NO_ROOM && i < hierarchy->size; i++) {
        if (i == 0 || members[i].nid != members[i - 1].nid) {
            nodes++;
            local = 0;
        }
        hierarchy->positions[members[i].rank] = (struct position){nodes - 1, local++};
    }
    free(members);
    return nodes;
}

static bool split(MPI_Comm comm, int colour, int order, MPI_Comm *part)
{
    if (PMPI_Comm_split(comm, colour, order, part) != MPI_SUCCESS)
        return false;
    if (*part != MPI_COMM_NULL)
        PMPI_Comm_set_errhandler(*part, MPI_ERRORS_RETURN);
    return true;
}

static bool split_levels(MPI_Comm comm, struct hierarchy *hierarchy)
{
    struct position own = hierarchy->positions[hierarchy->rank];
    if (!split(comm, own.node, own.local, &hierarchy->node))
        return false;
    if (split(comm, own.local == LEADER ? 0 : MPI_UNDEFINED, own.node, &hierarchy->leaders))
        return true;
    PMPI_Comm_free(&hierarchy->node);
    return false;
}

static struct hierarchy *build(MPI_Comm comm)
{
    int is_inter, size;
    PMPI_Comm_test_inter(comm, &is_inter);
    if (is_inter)
        return NULL;
    PMPI_Comm_size(comm, &size);
    struct hierarchy *hierarchy = allocate(sizeof *hierarchy + size * sizeof(struct position));
    hierarchy->size = size;
    PMPI_Comm_rank(comm, &hierarchy->rank);

    int nodes = locate(comm, hierarchy);
    if (nodes > 1 && nodes < size && split_levels(comm, hierarchy)) {
        hierarchies++;
        return hierarchy;
    }
    free(hierarchy);
    return NULL;
}

const struct hierarchy *hierarchy_of(MPI_Comm comm)
{
    if (comm == MPI_COMM_NULL)
        return NULL;
    pthread_once(&prepared, prepare);
    struct hierarchy *hierarchy;
    int found;
    if (PMPI_Comm_get_attr(comm, key, (void *)&hierarchy, &found) != MPI_SUCCESS)
        return NULL;
    if (!found) {
        hierarchy = build(comm);
        PMPI_Comm_set_attr(comm, key, hierarchy);
    }
    return hierarchy;
}
