/* The files that the kernel knows by number, as a tree of names from which their paths follow. */
#ifndef MACHINE_LINUX_FILES_INODES_H
#define MACHINE_LINUX_FILES_INODES_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>
#include <sys/stat.h>

struct inode {
    struct inode *parent; /* NULL for the root, and for a file that has lost its name */
    char *name;
    uint64_t references; /* the kernel's lookups, and one for each child */
    struct stat status;  /* as last seen */
    bool is_staged;      /* the job's set-up went through it, so its name holds for good */
    bool is_phantom;     /* made here to be mounted on; the service node has no such file */
    LIST_HEAD(, open_file) opens;
};

struct inode *inode_numbered(uint64_t number);
uint64_t inode_number(const struct inode *inode);

struct inode *inode_find(struct inode *parent, const char *name);

/* Makes an inode with no references, which takes the name from any that had it. */
struct inode *inode_add(struct inode *parent, const char *name);

void inode_move(struct inode *inode, struct inode *parent, const char *name);

/* Takes an inode's name away. It may be NULL. */
void inode_detach(struct inode *inode);

void inode_forget(struct inode *inode, uint64_t references);

/* The path of an inode or, unless `name` is NULL, of its child. Returns 0 or a negated errno. */
int inode_path(const struct inode *inode, const char *name, char path[PATH_MAX]);

#endif
