#include "halo.h"

#include "timeline.h"

enum layer {
    OWN,
    GHOST
};
enum motion {
    PACK,
    UNPACK,
    ADD
};

static struct box layer_of(const struct halo *halo, int axis, int side, enum layer layer)
{
    const struct grid *grid = halo->grid;
    struct box box = grid->inside;
    for (int earlier = X; earlier < axis && halo->has_corners; earlier++) {
        box.from[earlier] -= grid->ghosts[earlier];
        box.to[earlier] += grid->ghosts[earlier];
    }
    const int depth = grid->ghosts[axis];
    const int face = side == LOW ? 0 : grid->size[axis];
    box.from[axis] = (side == LOW) == (layer == GHOST) ? face - depth : face;
    box.to[axis] = box.from[axis] + depth;
    return box;
}

static long message_words(const struct halo *halo, int axis)
{
    const struct box box = layer_of(halo, axis, LOW, OWN);
    long words = halo->variables;
    for (int each = X; each < AXES; each++)
        words *= box.to[each] - box.from[each];
    return words;
}

struct halo halo_create(const struct grid *grid, int variables, bool has_corners)
{
    struct halo halo = {.grid = grid, .variables = variables, .has_corners = has_corners};
    long most = 0;
    for (int axis = X; axis < grid->plan.axes; axis++)
        if (message_words(&halo, axis) > most)
            most = message_words(&halo, axis);
    for (int side = LOW; side < SIDES; side++) {
        halo.outgoing[side] = NEW(double, most);
        halo.incoming[side] = NEW(double, most);
    }
    return halo;
}

static void move(const struct halo *halo, double *field, struct box box, double *buffer,
                 enum motion motion)
{
    const int length = box.to[X] - box.from[X];
    box.to[X] = box.from[X] + 1;
    for (int variable = 0; variable < halo->variables; variable++, field += halo->grid->volume) {
        FOR_EACH_IN_BOX (start, halo->grid, box) {
            double *row = field + start.index;
            if (motion == PACK)
                for (int x = 0; x < length; x++)
                    buffer[x] = row[x];
            else if (motion == UNPACK)
                for (int x = 0; x < length; x++)
                    row[x] = buffer[x];
            else
                for (int x = 0; x < length; x++)
                    row[x] += buffer[x];
            buffer += length;
        }
    }
}

static bool is_remote(int neighbour)
{
    return neighbour != MPI_PROC_NULL && neighbour != world_rank;
}

/* A message's tag is the side that it leaves by, since both neighbours may be one rank. */
static void post(struct halo *halo, double *field, int axis, enum layer layer)
{
    const int *neighbour = halo->grid->neighbour[axis];
    const int words = (int)message_words(halo, axis);
    for (int side = LOW; side < SIDES; side++) {
        halo->requests[side] = halo->requests[SIDES + side] = MPI_REQUEST_NULL;
        if (is_remote(neighbour[side]))
            COMMUNICATE(MPI_Irecv(halo->incoming[side], words, MPI_DOUBLE, neighbour[side], !side,
                                  MPI_COMM_WORLD, &halo->requests[side]));
    }
    for (int side = LOW; side < SIDES; side++) {
        if (neighbour[side] == MPI_PROC_NULL)
            continue;
        double *buffer = is_remote(neighbour[side]) ? halo->outgoing[side] : halo->incoming[!side];
        move(halo, field, layer_of(halo, axis, side, layer), buffer, PACK);
        if (is_remote(neighbour[side]))
            COMMUNICATE(MPI_Isend(buffer, words, MPI_DOUBLE, neighbour[side], side, MPI_COMM_WORLD,
                                  &halo->requests[SIDES + side]));
    }
}

static void complete(struct halo *halo, double *field, int axis, enum layer layer)
{
    MPI_Status statuses[2 * SIDES];
    COMMUNICATE(MPI_Waitall(2 * SIDES, halo->requests, statuses));
    timeline_halo(halo->grid, axis, message_words(halo, axis) * sizeof(double));
    for (int side = LOW; side < SIDES; side++)
        if (halo->grid->neighbour[axis][side] != MPI_PROC_NULL)
            move(halo, field, layer_of(halo, axis, side, layer), halo->incoming[side],
                 layer == GHOST ? UNPACK : ADD);
}

void halo_start(struct halo *halo, double *field, int axis)
{
    post(halo, field, axis, OWN);
}

void halo_finish(struct halo *halo, double *field, int axis)
{
    complete(halo, field, axis, GHOST);
}

void halo_exchange_along(struct halo *halo, double *field, int axis)
{
    halo_start(halo, field, axis);
    halo_finish(halo, field, axis);
}

void halo_exchange(struct halo *halo, double *field)
{
    for (int axis = X; axis < halo->grid->plan.axes; axis++)
        halo_exchange_along(halo, field, axis);
}

void halo_return(struct halo *halo, double *field)
{
    for (int axis = halo->grid->plan.axes - 1; axis >= X; axis--) {
        post(halo, field, axis, GHOST);
        complete(halo, field, axis, OWN);
    }
}

void halo_declare(const struct halo *halo, double exchanges, struct signature *signature)
{
    for (int axis = X; axis < halo->grid->plan.axes; axis++) {
        for (int side = LOW; side < SIDES; side++) {
            if (is_remote(halo->grid->neighbour[axis][side])) {
                signature->sends += exchanges;
                signature_note_message(signature, message_words(halo, axis) * sizeof(double));
            }
        }
    }
}
