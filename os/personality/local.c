/* The files that the node has itself, and those of the service node that it must not show. */
#include "os/lib/format.h"
#include "os/personality/files.h"

#define LOCAL_DEVICE 0xc0 /* a number that no file system of the service node has */
#define COLUMN_BYTES 11

const struct job_file *find_job_file(const char *path)
{
    for (uint64_t i = 0; i < JOB->files.count; i++)
        if (strcmp(path, job_at(JOB, job_files()[i].path)) == 0)
            return &job_files()[i];
    return NULL;
}

/* In Linux's format. The text is made anew at each open, for every descriptor that has it open. */
static struct file interrupt_counts(void)
{
    static const struct {
        const char *label, *meaning;
        size_t offset;
    } rows[] = {
        {"NIC", "Portals interrupts", offsetof(struct qk_counters, nic_interrupts)},
        {"LOC", "Local timer interrupts", offsetof(struct qk_counters, timer_interrupts)},
        {"RES", "Rescheduling interrupts", offsetof(struct qk_counters, wake_interrupts)},
    };
    static char text[4 * (2 * COLUMN_BYTES * QK_MAX_CORES + 64)];
    struct qk_counters counters[QK_MAX_CORES] = {0};
    size_t size = format(text, sizeof text, "    ");

    for (uint32_t core = 0; core < this_node.cores; core++) {
        qk_call(QK_COUNTERS, core, (long)&counters[core], 0, 0);
        size += format(text + size, sizeof text - size, "       CPU%u", core);
    }
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
        size += format(text + size, sizeof text - size, "\n%s:", rows[row].label);
        for (uint32_t core = 0; core < this_node.cores; core++)
            size += format(text + size, sizeof text - size, " %10lu",
                           *(uint64_t *)((char *)&counters[core] + rows[row].offset));
        size += format(text + size, sizeof text - size, "   %s", rows[row].meaning);
    }
    size += format(text + size, sizeof text - size, "\n");
    return (struct file){.handle = IO_NO_HANDLE, .contents = text, .size = size};
}

/* The C library counts the cores from this. */
static struct file core_list(void)
{
    static char text[16];
    size_t size = format(text, sizeof text, "0-%u\n", this_node.cores - 1);

    return (struct file){.handle = IO_NO_HANDLE, .contents = text, .size = size};
}

bool find_local_file(const char *path, struct file *file)
{
    const struct job_file *found =
        strcmp(path, "/proc/self/exe") == 0 ? &job_files()[0] : find_job_file(path);

    if (found)
        *file = (struct file){.handle = IO_NO_HANDLE,
                              .contents = job_at(JOB, found->offset),
                              .size = found->size,
                              .in_image = found};
    else if (strcmp(path, "/proc/interrupts") == 0)
        *file = interrupt_counts();
    else if (strcmp(path, "/sys/devices/system/cpu/online") == 0 ||
             strcmp(path, "/sys/devices/system/cpu/possible") == 0)
        *file = core_list();
    else
        return false;
    return true;
}

void describe_local_file(const struct file *file, struct stat *status)
{
    struct timespec modified = {.tv_sec = file->in_image ? file->in_image->modified : 0};

    *status = (struct stat){
        .st_dev = LOCAL_DEVICE,
        .st_ino = (uint64_t)file->contents,
        .st_nlink = 1,
        .st_mode = S_IFREG | (file->in_image ? 0555 : 0444),
        .st_size = (off_t)file->size,
        .st_blksize = PAGE_BYTES,
        .st_blocks = (blkcnt_t)(round_up(file->size, 512) / 512),
        .st_atim = modified,
        .st_mtim = modified,
        .st_ctim = modified,
    };
}

static bool is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* What these folders say of processes, processors and devices would be untrue of this node. */
bool is_service_nodes_own(const char *path)
{
    static const char *const same_everywhere[] = {"/dev/null", "/dev/zero", "/dev/full",
                                                  "/dev/random", "/dev/urandom"};

    for (size_t i = 0; i < sizeof same_everywhere / sizeof *same_everywhere; i++)
        if (strcmp(path, same_everywhere[i]) == 0)
            return false;
    return is_under(path, "/proc") || is_under(path, "/sys") || is_under(path, "/dev");
}
