#include "contact.h"

#include "shared/numbers.h"

#define BIN_WIDTH                                                                                  \
    1.0 /* no point of a triangle is further than this from its centre, along an axis */
#define BIN_SLACK 4

enum {
    POINTS,
    FORCES
};

void contact_prepare(struct contact *contact, const struct solid *solid)
{
    const struct grid *grid = &solid->grid;
    contact->capacity = 4 * (grid->size[X] + BIN_SLACK) * (grid->size[Y] + BIN_SLACK);
    contact->triangles =
        memory_take(2L * grid->size[X] * grid->size[Y], sizeof *contact->triangles);
    FOR_EACH_CELL (node, grid) {
        if (node.at[Z] != solid->layers - 1 || !solid_has_brick(solid, &node))
            continue;
        const int first = (int)(node.index + grid->stride[Z]), row = (int)grid->stride[Y];
        for (int half = 0; half < 2; half++) {
            int *corners = contact->triangles[contact->triangle_count++];
            corners[0] = half ? first + row + 1 : first;
            corners[1] = half ? first + row : first + 1;
            corners[2] = half ? first + 1 : first + row;
        }
    }
    contact->bounds = NEW(struct bounds, world_size);
    struct parcel *parcels[] = {&contact->own, &contact->guests};
    for (int each = 0; each < 2; each++)
        *parcels[each] = (struct parcel){NEW(int, world_size),
                                         memory_take(contact->capacity, sizeof(double[AXES]))};
    contact->senders = NEW(int, contact->capacity);
    for (int axis = X; axis <= Y; axis++)
        contact->bins[axis] = grid->size[axis] + BIN_SLACK;
    contact->first_in_bin = NEW(int, contact->bins[X] * contact->bins[Y]);
    contact->next_in_bin = NEW(int, contact->triangle_count);
    contact->requests = NEW(MPI_Request, 2 * world_size);
    contact->statuses = NEW(MPI_Status, 2 * world_size);
}

static double coordinate(const struct solid *solid, long node, int axis)
{
    return solid->position[axis * solid->grid.volume + node];
}

static void share_bounds(struct contact *contact, const struct solid *solid)
{
    struct bounds own = {{INFINITY, INFINITY, -INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int triangle = 0; triangle < contact->triangle_count; triangle++) {
        for (int corner = 0; corner < AXES; corner++) {
            for (int axis = X; axis < AXES; axis++) {
                const double value = coordinate(solid, contact->triangles[triangle][corner], axis);
                own.low[axis] = lesser(own.low[axis], value);
                own.high[axis] = greater(own.high[axis], value);
            }
        }
    }
    MPI_Allgather(&own, 2 * AXES, MPI_DOUBLE, contact->bounds, 2 * AXES, MPI_DOUBLE,
                  MPI_COMM_WORLD);
}

static bool meets(const struct bounds *first, const struct bounds *second)
{
    for (int axis = X; axis < AXES; axis++)
        if (!(first->low[axis] <= second->high[axis] && second->low[axis] <= first->high[axis]))
            return false;
    return true;
}

static struct bounds bounds_of(const struct solid *solid, long node)
{
    struct bounds bounds;
    for (int axis = X; axis < AXES; axis++)
        bounds.low[axis] = bounds.high[axis] = coordinate(solid, node, axis);
    return bounds;
}

static void choose_nodes(struct contact *contact, const struct solid *solid)
{
    struct box underside = solid->grid.inside;
    underside.to[Z] = (underside.from[Z] = solid->layers + 1) + 1;
    struct bounds all = bounds_of(solid, grid_index(&solid->grid, underside.from));
    FOR_EACH_IN_BOX (node, &solid->grid, underside) {
        for (int axis = X; axis < AXES; axis++) {
            all.low[axis] = lesser(all.low[axis], coordinate(solid, node.index, axis));
            all.high[axis] = greater(all.high[axis], coordinate(solid, node.index, axis));
        }
    }
    for (int peer = 0, chosen = 0; peer < world_size; peer++) {
        contact->own.counts[peer] = 0;
        if (!meets(&all, &contact->bounds[peer]))
            continue;
        FOR_EACH_IN_BOX (node, &solid->grid, underside) {
            const struct bounds point = bounds_of(solid, node.index);
            if (!meets(&point, &contact->bounds[peer]))
                continue;
            if (chosen == contact->capacity)
                give_up("more than %d nodes are near other ranks' surfaces", contact->capacity);
            for (int axis = X; axis < AXES; axis++)
                contact->own.points[chosen][axis] = point.low[axis];
            contact->senders[chosen++] = (int)node.index;
            contact->own.counts[peer] += AXES;
        }
    }
}

/* Returns the points that came. */
static int send_parcel(struct contact *contact, const struct parcel *from, const struct parcel *to,
                       int tag)
{
    int pending = 0, came = 0, went = 0;
    for (int peer = 0; peer < world_size; came += to->counts[peer++] / AXES) {
        if (came + to->counts[peer] / AXES > contact->capacity)
            give_up("more than %d nodes are near this rank's surface", contact->capacity);
        if (to->counts[peer])
            MPI_Irecv(to->points[came], to->counts[peer], MPI_DOUBLE, peer, tag, MPI_COMM_WORLD,
                      &contact->requests[pending++]);
    }
    for (int peer = 0; peer < world_size; went += from->counts[peer++] / AXES) {
        if (!from->counts[peer])
            continue;
        MPI_Isend(from->points[went], from->counts[peer], MPI_DOUBLE, peer, tag, MPI_COMM_WORLD,
                  &contact->requests[pending++]);
        contact->sends += peer != world_rank;
    }
    MPI_Waitall(pending, contact->requests, contact->statuses);
    return came;
}

static int bin_of(const struct contact *contact, double value, int axis)
{
    const double bins = (value - contact->bounds[world_rank].low[axis]) / BIN_WIDTH;
    return 1 + (int)greater(0, lesser(bins, contact->bins[axis] - 3));
}

static void sort_triangles(struct contact *contact, const struct solid *solid)
{
    for (int bin = 0; bin < contact->bins[X] * contact->bins[Y]; bin++)
        contact->first_in_bin[bin] = -1;
    for (int triangle = 0; triangle < contact->triangle_count; triangle++) {
        double centre[2] = {0};
        for (int corner = 0; corner < AXES; corner++)
            for (int axis = X; axis <= Y; axis++)
                centre[axis] +=
                    coordinate(solid, contact->triangles[triangle][corner], axis) / AXES;
        int *first = &contact->first_in_bin[bin_of(contact, centre[Y], Y) * contact->bins[X] +
                                            bin_of(contact, centre[X], X)];
        contact->next_in_bin[triangle] = *first;
        *first = triangle;
    }
}

/* If the point lies below the triangle, adds the spring's force to it, and the reaction to the
 * corners. */
static void press(struct contact *contact, struct solid *solid, const int corners[AXES],
                  const double point[AXES], double force[AXES])
{
    double one[AXES], other[AXES], offset[AXES];
    for (int axis = X; axis < AXES; axis++) {
        const double origin = coordinate(solid, corners[0], axis);
        one[axis] = coordinate(solid, corners[1], axis) - origin;
        other[axis] = coordinate(solid, corners[2], axis) - origin;
        offset[axis] = point[axis] - origin;
    }
    const double area = one[X] * other[Y] - one[Y] * other[X];
    double shares[AXES] = {0, (offset[X] * other[Y] - offset[Y] * other[X]) / area,
                           (one[X] * offset[Y] - one[Y] * offset[X]) / area};
    shares[0] = 1 - shares[1] - shares[2];
    const double depth = shares[1] * one[Z] + shares[2] * other[Z] - offset[Z];
    if (!(shares[0] >= 0 && shares[1] >= 0 && shares[2] >= 0 && depth > 0))
        return;

    const double normal[AXES] = {(one[Y] * other[Z] - one[Z] * other[Y]) / area,
                                 (one[Z] * other[X] - one[X] * other[Z]) / area, 1};
    contact->energy += SPRING * square(depth) / 2;
    contact->touches++;
    for (int axis = X; axis < AXES; axis++) {
        force[axis] += SPRING * depth * normal[axis];
        for (int corner = 0; corner < AXES; corner++)
            solid->force[axis * solid->grid.volume + corners[corner]] -=
                shares[corner] * SPRING * depth * normal[axis];
    }
}

/* Replaces the point with the force on it. */
static void search(struct contact *contact, struct solid *solid, double point[AXES])
{
    double force[AXES] = {0};
    const int column = bin_of(contact, point[X], X), row = bin_of(contact, point[Y], Y);
    for (int near = 0; near < 9; near++) {
        const int bin = (row + near / 3 - 1) * contact->bins[X] + column + near % 3 - 1;
        for (int each = contact->first_in_bin[bin]; each >= 0; each = contact->next_in_bin[each])
            press(contact, solid, contact->triangles[each], point, force);
    }
    for (int axis = X; axis < AXES; axis++)
        point[axis] = force[axis];
}

void contact_add_forces(struct contact *contact, struct solid *solid)
{
    share_bounds(contact, solid);
    choose_nodes(contact, solid);
    MPI_Alltoall(contact->own.counts, 1, MPI_INT, contact->guests.counts, 1, MPI_INT,
                 MPI_COMM_WORLD);
    const int guests = send_parcel(contact, &contact->own, &contact->guests, POINTS);
    contact->energy = 0;
    if (guests)
        sort_triangles(contact, solid);
    for (int each = 0; each < guests; each++)
        search(contact, solid, contact->guests.points[each]);
    const int answers = send_parcel(contact, &contact->guests, &contact->own, FORCES);
    for (int each = 0; each < answers; each++)
        for (int axis = X; axis < AXES; axis++)
            solid->force[axis * solid->grid.volume + contact->senders[each]] +=
                contact->own.points[each][axis];
}
