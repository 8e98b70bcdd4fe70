/* Nodes, their names, and the walk along a path. */
#include "os/lib/format.h"
#include "os/scratch/server.h"

#define DEVICE       0xc1         /* a number that no file system of the service node has */
#define FIRST_NUMBER (1ULL << 48) /* nor these, as FUSE shows them all on one device */
#define MAX_LINKS    40
#define OWNER_SHIFT  6
#define REWRITTEN    (LEADS_ELSEWHERE + 1)

struct node scratch_root;
static ino_t last_number;

/* A walk rewrites its path from one of these into the other. */
static char paths[2][PATH_MAX];
static int current_path;

void tree_start(uint32_t uid, uint32_t gid)
{
    last_number = FIRST_NUMBER;
    scratch_root = (struct node){
        .status = {.st_dev = DEVICE,
                   .st_ino = last_number,
                   .st_nlink = 2,
                   .st_mode = S_IFDIR | S_ISVTX | ACCESSPERMS,
                   .st_uid = uid,
                   .st_gid = gid,
                   .st_blksize = BLOCK_BYTES},
        .last_serial = DOT_SERIALS,
    };
}

/* The job's user owns everything here. */
bool is_allowed(const struct node *node, int wishes)
{
    mode_t mode = node->status.st_mode;

    if (scratch_root.status.st_uid == 0)
        return !(wishes & X_OK) || S_ISDIR(mode) || (mode & (S_IXUSR | S_IXGRP | S_IXOTH));
    return !(wishes & ~(mode >> OWNER_SHIFT));
}

void note_change(struct node *node)
{
    node->status.st_mtim = node->status.st_ctim = scratch_now;
}

struct node *node_make(mode_t mode)
{
    struct node *node = take_cell();

    if (!node)
        return NULL;
    node->status = scratch_root.status;
    node->status.st_ino = ++last_number;
    node->status.st_mode = mode;
    node->status.st_nlink = 0;
    node->status.st_atim = scratch_now;
    node->last_serial = DOT_SERIALS;
    note_change(node);
    return node;
}

void node_free_if_unused(struct node *node)
{
    if (node->status.st_nlink || node->opens)
        return;
    contents_resize(node, 0);
    give_cell(node);
}

/* A directory's own "." and ".." count as links. */
static void count_links(const struct entry *entry, int change)
{
    bool is_directory = S_ISDIR(entry->node->status.st_mode);

    entry->node->status.st_nlink += is_directory ? 2 * change : change;
    entry->node->status.st_ctim = scratch_now;
    entry->directory->status.st_nlink += is_directory ? change : 0;
    note_change(entry->directory);
}

static struct entry **link_to(struct node *directory, const struct entry *entry)
{
    struct entry **link = &directory->entries;

    while (*link != entry)
        link = &(*link)->next;
    return link;
}

int name_add(const struct place *place, struct node *node)
{
    struct entry *entry = take_cell();

    if (!entry)
        return -ENOSPC;
    entry->directory = place->directory;
    entry->node = node;
    entry->serial = ++place->directory->last_serial;
    memcpy(entry->name, place->name, strlen(place->name));
    *link_to(place->directory, NULL) = node->name = entry;
    node->is_linkable = false;
    count_links(entry, 1);
    return 0;
}

void name_remove(struct entry *entry)
{
    *link_to(entry->directory, entry) = entry->next;
    if (entry->node->name == entry)
        entry->node->name = NULL;
    count_links(entry, -1);
    give_cell(entry);
}

struct node *parent_of(const struct node *node)
{
    return node->name ? node->name->directory : NULL;
}

int64_t path_of(const struct node *node, char path[PATH_MAX])
{
    size_t length = sizeof SCRATCH_FOLDER - 1;

    for (const struct node *at = node; at != &scratch_root; at = parent_of(at)) {
        if (!at->name)
            return -ENOENT;
        length += 1 + strlen(at->name->name);
    }
    if (length >= PATH_MAX)
        return -ENAMETOOLONG;
    char *start = path + length;

    *start = '\0';
    for (; node != &scratch_root; node = parent_of(node)) {
        start -= strlen(node->name->name);
        memcpy(start, node->name->name, strlen(node->name->name));
        *--start = '/';
    }
    memcpy(path, SCRATCH_FOLDER, start - path);
    return (int64_t)length;
}

const char *walk_remainder(void)
{
    return paths[current_path];
}

/* Makes the path that of `link`, or else `head`, and then `rest`. NULL if that is too long. */
static const char *rewrite(struct node *link, const char *head, const char *rest)
{
    char *path = paths[current_path ^= 1];
    size_t length = link ? (size_t)contents_read(link, path, PATH_MAX - 1, 0)
                         : format(path, PATH_MAX, "%s", head);

    if (length >= PATH_MAX || strlen(rest) >= PATH_MAX - length)
        return NULL;
    memcpy(path + length, rest, strlen(rest) + 1);
    return path;
}

static const char *skip_slashes(const char *path)
{
    while (*path == '/')
        path++;
    return path;
}

/* Goes from the place's node by the name that `*path` begins with, and moves `*path` past that. */
static int step(struct place *place, const char **path)
{
    struct node *directory = place->node;
    size_t length = 0;

    while ((*path)[length] && (*path)[length] != '/')
        length++;
    if (!directory || !directory->status.st_nlink)
        return -ENOENT;
    if (!S_ISDIR(directory->status.st_mode))
        return -ENOTDIR;
    if (!is_allowed(directory, X_OK) || length > NAME_MAX)
        return length > NAME_MAX ? -ENAMETOOLONG : -EACCES;
    *place = (struct place){.must_be_directory = (*path)[length] == '/'};
    memcpy(place->name, *path, length);
    *path += length;
    if (strcmp(place->name, ".") == 0 || strcmp(place->name, "..") == 0) {
        place->node = length == 1 ? directory : parent_of(directory);
        return 0;
    }
    place->directory = directory;
    place->entry = directory->entries;
    while (place->entry && strcmp(place->entry->name, place->name) != 0)
        place->entry = place->entry->next;
    place->node = place->entry ? place->entry->node : NULL;
    return 0;
}

/* Steps to the path's end, or until it has to be rewritten. */
static int descend(struct place *place, const char **path, bool follows)
{
    while (*(*path = skip_slashes(*path))) {
        const char *name = *path;
        int error = step(place, path);
        bool is_last = !*skip_slashes(*path);

        if (error)
            return error;
        if (!place->node && !place->directory) { /* up from the root */
            *path = rewrite(NULL, "/", *path);
            return REWRITTEN;
        }
        if (!place->node && place->directory == &scratch_root && !is_last)
            return rewrite(NULL, SCRATCH_FOLDER "/", name) ? LEADS_ELSEWHERE : -ENAMETOOLONG;
        if (place->node && S_ISLNK(place->node->status.st_mode) && (follows || !is_last)) {
            *path = rewrite(place->node, "", *path);
            *place = (struct place){.node = place->directory};
            return REWRITTEN;
        }
    }
    bool is_file = place->node && !S_ISDIR(place->node->status.st_mode);

    return is_file && place->must_be_directory ? -ENOTDIR : 0;
}

int walk(struct node *start, const char *path, bool follows, struct place *place)
{
    *place = (struct place){.node = start};
    path = rewrite(NULL, "", path);
    for (int links = 0; path && links <= MAX_LINKS; links++) {
        if (path[0] == '/') {
            path = after_scratch_folder(path);
            if (!path)
                return LEADS_ELSEWHERE;
            *place = (struct place){.node = &scratch_root};
        }
        int result = descend(place, &path, follows);

        if (result != REWRITTEN)
            return result;
    }
    return path ? -ELOOP : -ENAMETOOLONG;
}
