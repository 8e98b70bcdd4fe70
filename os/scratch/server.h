/* The parts of the node's /tmp. Failures are negated errnos. */
#ifndef OS_SCRATCH_SERVER_H
#define OS_SCRATCH_SERVER_H

#include "os/scratch/scratch.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define BLOCK_BYTES    4096
#define DOT_SERIALS    2 /* "." and ".." have a directory's first */
#define MAX_FILE_BYTES (1LL << 48)

/* A file, a directory or a symbolic link. It lasts while it has a name or is open. */
struct node {
    struct stat status;
    uint32_t opens;
    bool is_linkable; /* it has never had a name, and may be given one */
    uint8_t height;   /* of the tree of blocks, in which a hole is NULL */
    void *blocks;
    struct entry *name;    /* the last that it was given, while it has that one */
    struct entry *entries; /* of a directory, by rising serial */
    uint32_t last_serial;
    struct lock *locks;
};

struct entry {
    struct entry *next;
    struct node *directory, *node;
    uint32_t serial;
    char name[NAME_MAX + 1];
};

struct open {
    struct node *node;
    uint32_t client;
    int flags;
    int64_t position;
};

/* Where a path leads. */
struct place {
    struct node *node;      /* NULL if nothing has that name yet */
    struct node *directory; /* NULL if the path ends in no name, as "." does */
    struct entry *entry;
    bool must_be_directory; /* it ends with a slash */
    char name[NAME_MAX + 1];
};

struct call {
    const struct shipment *request;
    const int64_t *argument;
    uint32_t client;
    struct open *open; /* the handle's, or NULL */
    struct place place, second_place;
    size_t output_bytes;
};

/* server.c */
extern struct timespec scratch_now;
int64_t give_output(struct call *call, const void *bytes, size_t length); /* returns 0 */

/* store.c: memory. A cell holds any one of the structures here, and comes zeroed or is NULL. */
void store_start(char *memory, uint64_t bytes);
void store_describe(struct statfs *status);
void *take_cell(void);
void give_cell(void *cell);
int64_t contents_read(struct node *node, void *bytes, uint64_t length, uint64_t offset);
int64_t contents_write(struct node *node, const void *bytes, uint64_t length, uint64_t offset);
int contents_reserve(struct node *node, uint64_t offset, uint64_t length);
void contents_resize(struct node *node, uint64_t size);

/* tree.c: nodes and their names. */
#define LEADS_ELSEWHERE 1

extern struct node scratch_root;
void tree_start(uint32_t uid, uint32_t gid);
bool is_allowed(const struct node *node, int wishes); /* of R_OK, W_OK and X_OK */
void note_change(struct node *node);                  /* of its contents */
struct node *node_make(mode_t mode);
void node_free_if_unused(struct node *node);
int name_add(const struct place *place, struct node *node);
void name_remove(struct entry *entry); /* does not free its node */
struct node *parent_of(const struct node *node);
int64_t path_of(const struct node *node, char path[PATH_MAX]); /* returns its length */

/* After LEADS_ELSEWHERE, walk_remainder is the path on the service node. */
int walk(struct node *start, const char *path, bool follows, struct place *place);
const char *walk_remainder(void);

typedef int64_t scratch_operation(struct call *call);

/* names.c: the operations on paths. */
scratch_operation scratch_stat, scratch_statfs, scratch_access, scratch_readlink, scratch_realpath,
    scratch_mkdir, scratch_mknod, scratch_unlink, scratch_rename, scratch_link, scratch_symlink,
    scratch_truncate, scratch_chmod, scratch_chown, scratch_set_times;
int make_named(struct place *place, mode_t mode);

/* opens.c: those on handles. */
scratch_operation scratch_open, scratch_close, scratch_read, scratch_write, scratch_seek,
    scratch_list, scratch_set_flags, scratch_poll, scratch_name, scratch_allocate;
void opens_start(void);
struct open *open_numbered(uint32_t client, int64_t handle);
bool is_open_to(const struct open *open, int wish); /* R_OK or W_OK */

/* locks.c */
scratch_operation scratch_lock, scratch_flock;
void locks_release(const struct open *owner);

#endif
