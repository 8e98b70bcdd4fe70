/* The files that the rank has itself, and those of the service node that it must not show. */
#include "os/lib/format.h"
#include "os/lib/listing.h"
#include "os/personality/memory.h"
#include "os/personality/paths.h"
#include "os/personality/reports.h"
#include "os/personality/shm.h"

#include <sys/mman.h>

#define LOCAL_DEVICE      0xc0 /* a number that no file system of the service node has */
#define DESCRIPTOR_FOLDER "/proc/self/fd"
#define FOLDER            (S_IFDIR | 0555)
#define POOL              (S_IFDIR | 0777) /* only a job with a pool has it */
#define TEXT              (S_IFREG | 0444)
#define LINK              (S_IFLNK | 0777)
#define SHIPPED           S_IFCHR /* the service node's is as good */

static const struct entry {
    const char *path;
    mode_t mode;
    report *write;
    const char *target;
} entries[] = {
    {"/dev", .mode = FOLDER},
    {"/dev/fd", LINK, .target = DESCRIPTOR_FOLDER},
    {"/dev/full", .mode = SHIPPED},
    {"/dev/null", .mode = SHIPPED},
    {"/dev/random", .mode = SHIPPED},
    {SHM_FOLDER, .mode = POOL},
    {"/dev/stderr", LINK, .target = DESCRIPTOR_FOLDER "/2"},
    {"/dev/stdin", LINK, .target = DESCRIPTOR_FOLDER "/0"},
    {"/dev/stdout", LINK, .target = DESCRIPTOR_FOLDER "/1"},
    {"/dev/urandom", .mode = SHIPPED},
    {"/dev/zero", .mode = SHIPPED},
    {"/proc", .mode = FOLDER},
    {"/proc/cpuinfo", TEXT, .write = report_processors},
    {"/proc/interrupts", TEXT, .write = report_interrupts},
    {"/proc/meminfo", TEXT, .write = report_memory},
    {"/proc/self", .mode = FOLDER},
    {"/proc/self/cmdline", TEXT, .write = report_arguments},
    {"/proc/self/cwd", LINK, .target = working_directory},
    {"/proc/self/exe", .mode = LINK}, /* the loader's $ORIGIN */
    {DESCRIPTOR_FOLDER, .mode = FOLDER},
    {"/proc/self/maps", TEXT, .write = report_mappings},
    {"/proc/self/statm", TEXT, .write = report_sizes},
    {"/proc/self/status", TEXT, .write = report_status},
    {"/proc/uptime", TEXT, .write = report_uptime},
    {"/sys", .mode = FOLDER},
    {"/sys/devices", .mode = FOLDER},
    {"/sys/devices/system", .mode = FOLDER},
    {"/sys/devices/system/cpu", .mode = FOLDER},
    {"/sys/devices/system/cpu/online", TEXT, .write = report_cores},
    {"/sys/devices/system/cpu/possible", TEXT, .write = report_cores},
    {"/sys/devices/system/cpu/present", TEXT, .write = report_cores},
};

#define ENTRIES     (sizeof entries / sizeof *entries)
#define MOST_LISTED POOL_FILES

_Static_assert(MOST_LISTED >= MAX_DESCRIPTORS, "the descriptors are listed too");

/* What follows a folder in a path: nothing, or a slash and more. NULL if it is not in that one. */
static const char *after(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    bool is_in = strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);

    return is_in ? path + length : NULL;
}

bool is_in_local_folder(const char *path)
{
    return after(path, "/proc") || after(path, "/sys") || after(path, "/dev");
}

static bool exists(const struct entry *entry)
{
    return entry->mode != POOL || RANK_START->pool_bytes;
}

static const struct entry *find_entry(const char *path)
{
    for (size_t i = 0; i < ENTRIES && (i || is_in_local_folder(path)); i++)
        if (strcmp(path, entries[i].path) == 0 && exists(&entries[i]))
            return &entries[i];
    return NULL;
}

/* What the service node's say of processes, processors and devices would be untrue of this node. */
bool is_service_nodes_own(const char *path)
{
    return is_in_local_folder(path) && !(find_entry(path) && find_entry(path)->mode == SHIPPED);
}

int descriptor_named(const char *path)
{
    const char *digit = after(path, DESCRIPTOR_FOLDER);
    int fd = 0;

    if (!digit || !*digit++ || !*digit)
        return -1;
    for (; *digit >= '0' && *digit <= '9' && fd < MAX_DESCRIPTORS; digit++)
        fd = 10 * fd + (*digit - '0');
    return !*digit && file_of(fd) ? fd : -1;
}

const char *local_link_target(const char *path)
{
    const struct entry *entry = find_entry(path);

    return entry && entry->mode == LINK ? entry->target ?: program_path() : NULL;
}

const struct job_file *find_job_file(const char *path)
{
    for (uint64_t i = 0; i < JOB->files.count; i++)
        if (strcmp(path, job_at(JOB, job_files()[i].path)) == 0)
            return &job_files()[i];
    return NULL;
}

static long read_local(struct file *file, void *buffer, size_t length, int64_t offset)
{
    uint64_t start = offset == IO_STREAM ? file->position : (uint64_t)offset;

    if (S_ISDIR(file->mode))
        return -EISDIR;
    length = start < file->size ? lesser(length, file->size - start) : 0;
    memcpy(buffer, file->contents + start, length);
    if (offset == IO_STREAM)
        file->position += length;
    return (long)length;
}

long poll_local(const struct file *file __attribute__((unused)), int events)
{
    return events & (READABLE | WRITABLE);
}

static long close_local(const struct file *file)
{
    if (file->contents && !file->in_image)
        buffer_give(file->contents, file->size);
    return 0;
}

bool find_local_file(const char *path, struct file *file)
{
    static const struct file_kind kind = {read_local, NULL, poll_local, close_local};
    const struct job_file *in_image = find_job_file(path);
    const struct entry *entry = find_entry(path);

    *file = (struct file){.kind = &kind, .handle = IO_NO_HANDLE, .in_image = in_image};
    if (in_image) {
        file->mode = S_IFREG | 0555;
        file->number = (uint64_t)in_image;
        file->path = job_at(JOB, in_image->path);
        file->contents = job_at(JOB, in_image->offset);
        file->size = in_image->size;
    } else if (entry && entry->mode != SHIPPED) {
        file->mode = entry->mode;
        file->number = (uint64_t)entry;
        file->path = entry->path;
    } else if (shm_name_in(path)) {
        shm_look_up(shm_name_in(path), file);
    } else if (descriptor_named(path) >= 0) {
        file->mode = LINK;
        file->number = 1 + descriptor_named(path);
    }
    return file->mode;
}

/* The text is made when the file is opened. It may grow by a little between the two passes. */
long fill_local_file(struct file *file)
{
    struct text text = {0};

    if (file->mode != TEXT)
        return 0;
    find_entry(file->path)->write(&text);
    size_t room = round_up(text.length + PAGE_BYTES / 2, PAGE_BYTES);

    text = (struct text){buffer_take(room), room, 0};
    if (!text.bytes)
        return -ENOMEM;
    find_entry(file->path)->write(&text);
    file->contents = text.bytes;
    file->size = lesser(text.length, room);
    size_t kept = round_up(file->size + !file->size, PAGE_BYTES);

    if (kept < room)
        buffer_give(text.bytes + kept, room - kept);
    return 0;
}

/* The name of an entry that is directly in a folder, or NULL. */
static const char *name_in(const struct entry *entry, const char *folder)
{
    const char *rest = after(entry->path, folder);

    if (!rest || !*rest++ || !exists(entry))
        return NULL;
    for (const char *next = rest; *next; next++)
        if (*next == '/')
            return NULL;
    return rest;
}

/* A position counts through "." and "..", and then the entries, descriptors or pool's files. */
static bool list_one(const struct file *directory, struct listing *listing)
{
    uint64_t at = directory->position - 2;
    int64_t next = (int64_t)directory->position + 1;
    char digits[sizeof "1023"];

    if (directory->position < 2)
        return listing_add(listing, directory->position ? ".." : ".", directory->number, FOLDER,
                           next);
    if (strcmp(directory->path, DESCRIPTOR_FOLDER) == 0) {
        format(digits, sizeof digits, "%lu", at);
        return !file_of((int)at) || listing_add(listing, digits, 1 + at, LINK, next);
    }
    if (directory->mode == POOL)
        return shm_list_one(listing, at, next);
    const char *name = at < ENTRIES ? name_in(&entries[at], directory->path) : NULL;

    return !name || listing_add(listing, name, (uint64_t)&entries[at], entries[at].mode, next);
}

long list_local_directory(struct file *directory, void *buffer, size_t length)
{
    struct listing listing = {buffer, length, 0};

    for (; directory->position < 2 + MOST_LISTED; directory->position++)
        if (!list_one(directory, &listing))
            return listing.length ? (long)listing.length : -EINVAL;
    return (long)listing.length;
}

/* By another name it is reached through yod, and the loader must see that it has it already. */
static void identify_with_original(const struct job_file *file, struct stat *status)
{
    status->st_dev = file->device;
    status->st_ino = file->inode;
    status->st_mode = file->mode;
    status->st_nlink = file->links;
    status->st_uid = file->uid;
    status->st_gid = file->gid;
}

uint64_t size_of_local_file(const struct file *file)
{
    return file->in_pool ? file->in_pool->size : file->size;
}

void describe_local_file(const struct file *file, struct stat *status)
{
    const struct job_file *in_image = file->in_image;
    struct timespec modified = {.tv_sec = in_image ? in_image->modified : 0};
    uint64_t size = in_image || file->in_pool ? size_of_local_file(file) : 0; /* a text has none */

    *status = (struct stat){
        .st_dev = LOCAL_DEVICE,
        .st_ino = file->number,
        .st_nlink = 1,
        .st_mode = file->mode,
        .st_uid = JOB->uid,
        .st_gid = JOB->gid,
        .st_size = (off_t)size,
        .st_blksize = PAGE_BYTES,
        .st_blocks = (blkcnt_t)(round_up(size, 512) / 512),
        .st_atim = modified,
        .st_mtim = modified,
        .st_ctim = modified,
    };
    if (in_image && in_image->inode)
        identify_with_original(in_image, status);
}
