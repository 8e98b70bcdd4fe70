#include "mesh.h"

#define FACE_CHILDREN 4

void mesh_prepare(struct mesh *mesh, int edge, int words)
{
    mesh->grid = grid_create((struct grid_plan){AXES, {edge, edge, edge}, 1, true});
    const struct grid *grid = &mesh->grid;
    mesh->halo = halo_create(grid, 1, false);
    mesh->is_split = grid_field(grid, 1);
    mesh->first = NEW(int, grid->volume);
    mesh->volume = NEW(double, CHILDREN * grid->volume);
    mesh->capacity = (int)(CHILDREN * grid->volume);

    const long inside = (long)grid->size[X] * grid->size[Y] * grid->size[Z];
    long faces = 0;
    for (int axis = X; axis < AXES; axis++) {
        const long across = FACE_CHILDREN * inside / grid->size[axis];
        faces += CHILDREN * inside + across;
        for (int side = LOW; side < SIDES; side++)
            links_add(&mesh->links, grid->neighbour[axis][side], across, across * words);
    }
    mesh->faces = NEW(struct face, faces);
}

/* Bit `axis` of a child's number is the side of its parent that it lies on. */
static int side_of(int child, int axis)
{
    return child >> axis & 1;
}

double mesh_offset(const struct mesh *mesh, long coarse, int part, int axis)
{
    return mesh_parts(mesh, coarse) == 1 ? 0 : side_of(part, axis) == LOW ? -0.25 : 0.25;
}

static void number(struct mesh *mesh, long coarse)
{
    const int parts = mesh_parts(mesh, coarse);
    mesh->first[coarse] = mesh->cells_and_ghosts;
    for (int part = 0; part < parts; part++)
        mesh->volume[mesh->cells_and_ghosts++] = 1.0 / parts;
}

static void list_side(const struct mesh *mesh, long coarse, int axis, int side,
                      struct item_list *list)
{
    const int parts = mesh_parts(mesh, coarse);
    for (int part = 0; part < parts; part++)
        if (parts == 1 || side_of(part, axis) == side)
            item_list_add(list, mesh->first[coarse] + part);
}

/* Both ends know which cells are split, so they list the same ones in the same order. */
static void link_side(struct mesh *mesh, int axis, int side)
{
    const struct grid *grid = &mesh->grid;
    struct link *link = &mesh->links.each[SIDES * axis + side];
    link->sent.count = link->received.count = 0;
    const struct box starts = grid_line_starts(grid, axis);
    FOR_EACH_IN_BOX (start, grid, starts) {
        const long stride = grid->stride[axis];
        const long own = start.index + (side == LOW ? 0 : (grid->size[axis] - 1) * stride);
        const long ghost = own + (side == LOW ? -stride : stride);
        number(mesh, ghost);
        list_side(mesh, own, axis, side, &link->sent);
        list_side(mesh, ghost, axis, !side, &link->received);
    }
}

static void add_face(struct mesh *mesh, struct face face)
{
    mesh->faces[mesh->face_count++] = face;
}

static void join(struct mesh *mesh, long low, long high, int axis)
{
    const bool low_is_split = mesh_parts(mesh, low) > 1, high_is_split = mesh_parts(mesh, high) > 1;
    if (!low_is_split && !high_is_split) {
        add_face(mesh, (struct face){mesh->first[low], mesh->first[high], axis, 1, 1});
        return;
    }
    const double distance = low_is_split && high_is_split ? 0.5 : 0.75;
    for (int child = 0; child < CHILDREN; child++)
        if (side_of(child, axis) == LOW)
            add_face(mesh,
                     (struct face){mesh->first[low] + (low_is_split ? child + (1 << axis) : 0),
                                   mesh->first[high] + (high_is_split ? child : 0), axis,
                                   1.0 / FACE_CHILDREN, distance});
}

static void join_children(struct mesh *mesh, int first, int axis)
{
    for (int child = 0; child < CHILDREN; child++)
        if (side_of(child, axis) == LOW)
            add_face(mesh, (struct face){first + child, first + child + (1 << axis), axis,
                                         1.0 / FACE_CHILDREN, 0.5});
}

/* A face between two ranks is on the lists of both. */
void mesh_build(struct mesh *mesh)
{
    const struct grid *grid = &mesh->grid;
    halo_exchange(&mesh->halo, mesh->is_split);
    mesh->cells_and_ghosts = mesh->face_count = 0;
    FOR_EACH_CELL (cell, grid)
        number(mesh, cell.index);
    mesh->cells = mesh->cells_and_ghosts;
    for (int axis = X; axis < AXES; axis++)
        for (int side = LOW; side < SIDES; side++)
            link_side(mesh, axis, side);

    FOR_EACH_CELL (cell, grid) {
        for (int axis = X; axis < AXES; axis++) {
            if (cell.at[axis] == 0)
                join(mesh, cell.index - grid->stride[axis], cell.index, axis);
            if (mesh_parts(mesh, cell.index) > 1)
                join_children(mesh, mesh->first[cell.index], axis);
            join(mesh, cell.index, cell.index + grid->stride[axis], axis);
        }
    }
}
