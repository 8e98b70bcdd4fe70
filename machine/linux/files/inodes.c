#include "machine/linux/files/inodes.h"

#include "machine/linux/support.h"

#include <errno.h>
#include <linux/fuse.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static struct inode root = {.references = 1, .is_staged = true};
static void *named; /* a search tree of all that have a parent */

struct inode *inode_numbered(uint64_t number)
{
    return number == FUSE_ROOT_ID ? &root : (struct inode *)(uintptr_t)number;
}

uint64_t inode_number(const struct inode *inode)
{
    return inode == &root ? FUSE_ROOT_ID : (uintptr_t)inode;
}

static int compare(const void *left, const void *right)
{
    const struct inode *a = left, *b = right;

    if (a->parent != b->parent)
        return inode_number(a->parent) < inode_number(b->parent) ? -1 : 1;
    return strcmp(a->name, b->name);
}

struct inode *inode_find(struct inode *parent, const char *name)
{
    const struct inode key = {.parent = parent, .name = (char *)name};
    struct inode **found = tfind(&key, &named, compare);

    return found ? *found : NULL;
}

/* Returns the parent, whose reference the caller must drop. */
static struct inode *take_name(struct inode *inode)
{
    struct inode *parent = inode->parent;

    if (parent)
        tdelete(inode, &named, compare);
    free(inode->name);
    inode->name = NULL;
    inode->parent = NULL;
    return parent;
}

void inode_forget(struct inode *inode, uint64_t references)
{
    while (inode && inode != &root && (inode->references -= references) == 0) {
        struct inode *parent = take_name(inode);

        free(inode);
        inode = parent;
        references = 1;
    }
}

void inode_detach(struct inode *inode)
{
    if (inode)
        inode_forget(take_name(inode), 1);
}

void inode_move(struct inode *inode, struct inode *parent, const char *name)
{
    size_t bytes = strlen(name) + 1;

    parent->references++;
    inode_detach(inode);
    inode_detach(inode_find(parent, name));
    inode->parent = parent;
    inode->name = memcpy(allocate(bytes, 1), name, bytes);
    must(tsearch(inode, &named, compare) ? 0 : -1, "remember a name");
}

struct inode *inode_add(struct inode *parent, const char *name)
{
    struct inode *inode = allocate(1, sizeof *inode);

    inode_move(inode, parent, name);
    return inode;
}

/* Puts "/name" before `start`. Returns the new start, or NULL if there is no room. */
static char *prepend(const char *buffer, char *start, const char *name)
{
    size_t length = strlen(name);

    if (!start || (size_t)(start - buffer) <= length)
        return NULL;
    while (length > 0)
        *--start = name[--length];
    *--start = '/';
    return start;
}

int inode_path(const struct inode *inode, const char *name, char path[PATH_MAX])
{
    char *start = path + PATH_MAX - 1;

    *start = '\0';
    if (name || inode == &root)
        start = prepend(path, start, name ?: "");
    for (; inode != &root; inode = inode->parent) {
        if (!inode->parent)
            return -ESTALE;
        start = prepend(path, start, inode->name);
    }
    if (!start)
        return -ENAMETOOLONG;
    memmove(path, start, strlen(start) + 1);
    return 0;
}
