/* The collectives that MPI_COLL_OPT_ON replaces: from every root, and in their awkward forms. */
#include "mpi_check.h"

#define ITEMS  5
#define STRIDE 3
#define SPARE  (-1)

/* More than may have two levels at once. */
#define COMMUNICATORS 70

static int sum_of_ranks(void)
{
    return ranks * (ranks - 1) / 2;
}

static void every_root(void)
{
    for (int root = 0; root < ranks; root++) {
        int value = rank == root ? 100 + root : SPARE, sum = SPARE;
        MPI_Bcast(&value, 1, MPI_INT, root, WORLD);
        CHECK(value == 100 + root);
        MPI_Reduce(&rank, rank == root ? &sum : NULL, 1, MPI_INT, MPI_SUM, root, WORLD);
        CHECK(sum == (rank == root ? sum_of_ranks() : SPARE));
        sum = rank;
        MPI_Reduce(rank == root ? MPI_IN_PLACE : &sum, &sum, 1, MPI_INT, MPI_SUM, root, WORLD);
        CHECK(sum == (rank == root ? sum_of_ranks() : rank));
    }
    int sum = rank;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == sum_of_ranks());
}

/* An item is the second of every three integers. */
static void add_spaced(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 1; i < *count * STRIDE; i += STRIDE)
        ((int *)out)[i] += ((int *)in)[i];
}

static void types_with_holes(void)
{
    MPI_Datatype second, spaced;
    MPI_Type_create_indexed_block(1, 1, (int[]){1}, MPI_INT, &second);
    MPI_Type_create_resized(second, 0, STRIDE * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Op add;
    MPI_Op_create(add_spaced, true, &add);

    int mine[ITEMS * STRIDE], sums[ITEMS * STRIDE];
    for (int i = 0; i < COUNT_OF(mine); i++) {
        mine[i] = rank * i;
        sums[i] = SPARE;
    }
    MPI_Reduce(mine, sums, ITEMS, spaced, add, ranks - 1, WORLD);
    for (int i = 0; i < COUNT_OF(sums); i++)
        CHECK(sums[i] == (rank == ranks - 1 && i % STRIDE == 1 ? sum_of_ranks() * i : SPARE));
    MPI_Op_free(&add);
    MPI_Type_free(&spaced);
    MPI_Type_free(&second);
}

/* Joins two ranges of ranks, which must be neighbours. */
static void join(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)type;
    int *low = in, *high = out;
    CHECK(*count == 1 && low[1] + 1 == high[0]);
    high[0] = low[0];
}

static void order_is_kept(void)
{
    MPI_Op op;
    MPI_Op_create(join, false, &op);
    int range[] = {rank, rank};
    MPI_Allreduce(MPI_IN_PLACE, range, 1, MPI_2INT, op, WORLD);
    CHECK(range[0] == 0 && range[1] == ranks - 1);
    MPI_Op_free(&op);
}

static void mistakes_reach_the_handler(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    double value = 1, result;
    int kind;
    MPI_Error_class(MPI_Bcast(&value, 1, MPI_DOUBLE, ranks, WORLD), &kind);
    CHECK(kind == MPI_ERR_ROOT);
    MPI_Error_class(MPI_Allreduce(&value, &result, 1, MPI_DOUBLE, MPI_BXOR, WORLD), &kind);
    CHECK(kind == MPI_ERR_OP);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void many_communicators(void)
{
    MPI_Comm copies[COMMUNICATORS];
    for (int i = 0; i < COMMUNICATORS; i++) {
        int sum;
        MPI_Comm_dup(WORLD, &copies[i]);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, copies[i]);
        CHECK(sum == sum_of_ranks());
    }
    for (int i = 0; i < COMMUNICATORS; i++)
        MPI_Comm_free(&copies[i]);
}

/* The last rank tells the others before it enters, so they have heard when they leave. */
static void barrier_waits(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank != ranks - 1)
        MPI_Irecv(NULL, 0, MPI_BYTE, ranks - 1, 0, WORLD, &request);
    for (int other = 0; rank == ranks - 1 && other < rank; other++)
        MPI_Ssend(NULL, 0, MPI_BYTE, other, 0, WORLD);
    MPI_Barrier(WORLD);
    int heard;
    MPI_Test(&request, &heard, MPI_STATUS_IGNORE);
    CHECK(heard);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void)
{
    start();
    RUN(every_root);
    RUN(types_with_holes);
    RUN(order_is_kept);
    RUN(mistakes_reach_the_handler);
    RUN(many_communicators);
    RUN(barrier_waits);
    return MPI_Finalize();
}
