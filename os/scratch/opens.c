/* Open files, and the operations on their handles. */
#include "os/lib/format.h"
#include "os/lib/listing.h"
#include "os/scratch/server.h"

#include <poll.h>

static struct open *opens[SCRATCH_HANDLES];
static int opens_used; /* those beyond are stale */

void opens_start(void)
{
    opens_used = 0;
}

struct open *open_numbered(uint32_t client, int64_t handle)
{
    bool is_used = is_scratch_handle(handle) && handle - SCRATCH_FIRST_HANDLE < opens_used;
    struct open *open = is_used ? opens[handle - SCRATCH_FIRST_HANDLE] : NULL;

    return open && open->client == client ? open : NULL;
}

static int wishes_of(int flags)
{
    static const int wishes[] = {[O_RDONLY] = R_OK, [O_WRONLY] = W_OK, [O_RDWR] = R_OK | W_OK, 0};

    return flags & O_PATH ? 0 : wishes[flags & O_ACCMODE];
}

bool is_open_to(const struct open *open, int wish)
{
    return wishes_of(open->flags) & wish;
}

static int open_existing(struct node *node, int flags)
{
    int wishes = wishes_of(flags) | (flags & O_TRUNC ? W_OK : 0);
    mode_t mode = node->status.st_mode;

    if ((flags & O_CREAT) && (flags & O_EXCL))
        return -EEXIST;
    if ((flags & O_DIRECTORY) && !S_ISDIR(mode))
        return -ENOTDIR;
    if (S_ISLNK(mode) && !(flags & O_PATH))
        return -ELOOP;
    if (S_ISDIR(mode) && ((wishes & W_OK) || (flags & O_CREAT)))
        return -EISDIR;
    if (!is_allowed(node, wishes))
        return -EACCES;
    if (flags & O_TRUNC) {
        contents_resize(node, 0);
        note_change(node);
    }
    return 0;
}

static int make_unnamed(struct place *place, int flags, mode_t mode)
{
    if (!(wishes_of(flags) & W_OK))
        return -EINVAL;
    if (!S_ISDIR(place->node->status.st_mode))
        return -ENOTDIR;
    if (!is_allowed(place->node, W_OK | X_OK))
        return -EACCES;
    place->node = node_make(mode);
    if (!place->node)
        return -ENOSPC;
    place->node->is_linkable = !(flags & O_EXCL);
    return 0;
}

/* Leaves the file as the place's node. */
static int find_or_make(struct place *place, int flags, mode_t mode)
{
    if (place->node && (flags & O_TMPFILE) == O_TMPFILE)
        return make_unnamed(place, flags, mode);
    if (place->node)
        return open_existing(place->node, flags);
    if (!(flags & O_CREAT))
        return -ENOENT;
    return place->must_be_directory ? -EISDIR : make_named(place, mode);
}

int64_t scratch_open(struct call *call)
{
    int flags = (int)call->argument[0], number = 0;

    if (flags & O_PATH)
        flags &= O_PATH | O_DIRECTORY;
    while (number < opens_used && opens[number])
        number++;
    if (number == SCRATCH_HANDLES)
        return -ENFILE;
    struct open *open = take_cell();
    int error = open ? find_or_make(&call->place, flags, S_IFREG | (call->argument[1] & ALLPERMS))
                     : -ENOSPC;

    if (error) {
        give_cell(open);
        return error;
    }
    *open = (struct open){.node = call->place.node, .client = call->client, .flags = flags};
    open->node->opens++;
    opens[number] = open;
    opens_used += number == opens_used;
    return SCRATCH_FIRST_HANDLE + number;
}

static void close_numbered(int number)
{
    struct open *open = opens[number];

    locks_release(open);
    open->node->opens--;
    node_free_if_unused(open->node);
    give_cell(open);
    opens[number] = NULL;
}

int64_t scratch_close(struct call *call)
{
    close_numbered(call->request->handle - SCRATCH_FIRST_HANDLE);
    return 0;
}

void scratch_close_all(uint32_t client)
{
    for (int number = 0; number < opens_used; number++)
        if (opens[number] && opens[number]->client == client)
            close_numbered(number);
}

/* Returns where a read or write begins. */
static int64_t check_transfer(const struct call *call, int wish)
{
    const struct open *open = call->open;
    int64_t length = call->argument[0], offset = call->argument[1];

    if (!is_open_to(open, wish))
        return -EBADF;
    if (!S_ISREG(open->node->status.st_mode))
        return -EISDIR;
    if (length < 0 || length > IO_TRANSFER_MAX || offset < IO_STREAM)
        return -EINVAL;
    if (wish == W_OK && (open->flags & O_APPEND))
        return open->node->status.st_size;
    return offset == IO_STREAM ? open->position : offset;
}

static int64_t advance(const struct call *call, int64_t start, int64_t moved)
{
    if (moved > 0 && call->argument[1] == IO_STREAM)
        call->open->position = start + moved;
    return moved;
}

int64_t scratch_read(struct call *call)
{
    int64_t start = check_transfer(call, R_OK), length = call->argument[0];

    if (start < 0 || (size_t)length > call->request->output_bytes)
        return start < 0 ? start : -EINVAL;
    call->output_bytes = contents_read(call->open->node, call->request->output, length, start);
    return advance(call, start, (int64_t)call->output_bytes);
}

int64_t scratch_write(struct call *call)
{
    int64_t start = check_transfer(call, W_OK);

    if (start < 0)
        return start;
    return advance(
        call, start,
        contents_write(call->open->node, call->request->input, call->argument[0], start));
}

/* No hole is ever reported, which lseek allows. */
int64_t scratch_seek(struct call *call)
{
    struct open *open = call->open;
    int64_t offset = call->argument[0], whence = call->argument[1];
    int64_t size = open->node->status.st_size;
    int64_t origin = whence == SEEK_CUR ? open->position : whence == SEEK_END ? size : 0;

    if (whence < SEEK_SET || whence > SEEK_HOLE || __builtin_add_overflow(origin, offset, &offset))
        return -EINVAL;
    if (whence >= SEEK_DATA && (offset < 0 || offset >= size))
        return -ENXIO;
    if (offset < 0)
        return -EINVAL;
    open->position = whence == SEEK_HOLE ? size : offset;
    return open->position;
}

/* Returns false if the listing is full. An offset names the last serial that has been listed. */
static bool list_one(struct open *open, struct listing *listing, uint32_t serial, const char *name,
                     const struct node *node)
{
    int64_t offset = SCRATCH_FIRST_OFFSET + serial;

    if (offset <= open->position)
        return true;
    if (!listing_add(listing, name, node->status.st_ino, node->status.st_mode, offset))
        return false;
    open->position = offset;
    return true;
}

/* The root's "." and ".." come with the service node's entries. */
int64_t scratch_list(struct call *call)
{
    struct listing listing = {call->request->output, call->request->output_bytes, 0};
    struct open *open = call->open;
    const struct node *directory = open->node;
    bool fits = true;

    if (!S_ISDIR(directory->status.st_mode))
        return -ENOTDIR;
    if (parent_of(directory))
        fits = list_one(open, &listing, DOT_SERIALS - 1, ".", directory) &&
               list_one(open, &listing, DOT_SERIALS, "..", parent_of(directory));
    for (const struct entry *entry = directory->entries; entry && fits; entry = entry->next)
        fits = list_one(open, &listing, entry->serial, entry->name, entry->node);
    call->output_bytes = listing.length;
    return fits || listing.length ? (int64_t)listing.length : -EINVAL;
}

int64_t scratch_set_flags(struct call *call)
{
    call->open->flags = (call->open->flags & ~O_APPEND) | (int)(call->argument[0] & O_APPEND);
    return 0;
}

int64_t scratch_poll(struct call *call)
{
    return call->argument[0] & (POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM);
}

int64_t scratch_name(struct call *call)
{
    const struct node *node = call->open->node;
    char path[PATH_MAX];

    if (path_of(node, path) < 0)
        format(path, sizeof path, SCRATCH_FOLDER "/#%lu (deleted)", node->status.st_ino);
    give_output(call, path, strlen(path));
    return (int64_t)call->output_bytes;
}

int64_t scratch_allocate(struct call *call)
{
    struct node *node = call->open->node;
    int64_t mode = call->argument[0], offset = call->argument[1], length = call->argument[2];

    if (offset < 0 || length <= 0)
        return -EINVAL;
    if (mode & ~FALLOC_FL_KEEP_SIZE)
        return -EOPNOTSUPP;
    if (!is_open_to(call->open, W_OK))
        return -EBADF;
    int error = offset > MAX_FILE_BYTES - length ? -EFBIG : contents_reserve(node, offset, length);

    if (!error && !mode && offset + length > node->status.st_size) {
        node->status.st_size = offset + length;
        note_change(node);
    }
    return error;
}
