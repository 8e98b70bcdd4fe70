#include "machine/linux/shepherd/root.h"

#include "machine/linux/files/files.h"
#include "machine/linux/support.h"
#include "os/scratch/scratch.h"
#include "portals/user/device.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define ROOT  "/job"
#define STAGE "/stage" /* a tmpfs of the job's files, named by their index */

#define READ_AHEAD_KB "2048"
#define SHARED_FOLDER (S_ISVTX | ACCESSPERMS)
#define RUNNABLE_FILE 0755

static const char *const devices[] = {
    "/dev/null",    "/dev/zero", "/dev/full",     "/dev/random",
    "/dev/urandom", "/dev/tty",  PTL_DEVICE_PATH,
};

static const char *const device_links[][2] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
};

/* The FUSE server only imagines what the shepherd makes, so the service node gains nothing. */
static void make_folder(const char *path)
{
    if (mkdir(path, ACCESSPERMS) < 0 && errno != EEXIST)
        must(-1, "make %s", path);
}

static void mount_new(const char *type, const char *path, unsigned long flags, const char *options)
{
    make_folder(path);
    must(mount(type, path, type, MS_NOSUID | flags, options), "mount %s", path);
}

static void mount_read_only(const char *source, const char *path)
{
    must(mount(source, path, NULL, MS_BIND, NULL), "mount %s", path);
    must(mount(NULL, path, NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL), "protect %s", path);
}

static pid_t start_server(int fuse, const struct job_image *image, uint32_t yod, uint32_t rank)
{
    struct decimal yod_word = decimal(yod), rank_word = decimal(rank);
    struct decimal nodes_word = decimal(image->job_nodes);
    struct decimal tmp_word = decimal(scratch_bytes(image, get_phys_pages() * getpagesize()));
    struct decimal uid_word = decimal(image->uid), gid_word = decimal(image->gid);
    char *arguments[] = {FILES_PROGRAM, yod_word.text, rank_word.text, nodes_word.text,
                         tmp_word.text, uid_word.text, gid_word.text,  NULL};
    posix_spawn_file_actions_t actions;
    pid_t server;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fuse, FILES_FUSE_FD);
    errno = posix_spawn(&server, FILES_PROGRAM, &actions, NULL, arguments, environ);
    must(-errno, "start " FILES_PROGRAM);
    posix_spawn_file_actions_destroy(&actions);
    return server;
}

/* FUSE is otherwise allowed little read-ahead, and a hundredth of the node's dirty pages. */
static void widen_caches(void)
{
    const char *const settings[][2] = {{"read_ahead_kb", READ_AHEAD_KB}, {"max_ratio", "100"}};
    struct statx root;

    must(statx(AT_FDCWD, ROOT, AT_STATX_DONT_SYNC, 0, &root), "examine " ROOT);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        char path[PATH_MAX];

        snprintf(path, sizeof path, "/sys/class/bdi/%u:%u/%s", root.stx_dev_major,
                 root.stx_dev_minor, settings[i][0]);
        write_setting(path, settings[i][1]);
    }
}

/* Only the server keeps /dev/fuse open, so that its death fails every call and hangs none. */
static pid_t mount_service_node(const struct job_image *image, uint32_t yod, uint32_t rank)
{
    int fuse = (int)must(open("/dev/fuse", O_RDWR | O_CLOEXEC), "open /dev/fuse");
    char options[LINE_MAX];
    pid_t server;

    snprintf(options, sizeof options, "fd=%d,rootmode=%o,user_id=0,group_id=0,allow_other", fuse,
             S_IFDIR);
    mount_new("fuse", ROOT, MS_NODEV | MS_NOATIME, options);
    widen_caches();
    server = start_server(fuse, image, yod, rank);
    close(fuse);
    return server;
}

static void make_mount_point(const char *path)
{
    char folder[PATH_MAX];

    if (mknod(path, S_IFREG, 0) == 0 || errno == EEXIST)
        return;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        make_folder(folder);
    }
    must(mknod(path, S_IFREG, 0), "make %s", path);
}

/* Copies a file into the working directory under `name`, and mounts that at its own path. */
static void place_file(const struct job_image *image, const struct job_file *file, const char *name)
{
    const struct timespec times[] = {{.tv_sec = file->modified}, {.tv_sec = file->modified}};
    const char *path = job_at(image, file->path);
    int fd = (int)must(creat(name, RUNNABLE_FILE), "stage %s", path);

    for (uint64_t done = 0; done < file->size;)
        done += must(write(fd, job_at(image, file->offset + done), file->size - done), "stage %s",
                     path);
    must(futimens(fd, times), "date %s", path);
    close(fd);
    make_mount_point(path);
    mount_read_only(name, path);
}

static void mount_devices(const dev_t *numbers, const char *tmpfs_options)
{
    mount_new("tmpfs", "/dev", 0, "mode=755");
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        must(mknod(devices[i], S_IFCHR | DEFFILEMODE, numbers[i]), "make %s", devices[i]);
    for (size_t i = 0; i < COUNT_OF(device_links); i++)
        must(symlink(device_links[i][1], device_links[i][0]), "make %s", device_links[i][0]);
    must(mkdir(CORE_FOLDER, SHARED_FOLDER), "make " CORE_FOLDER);
    mount_new("devpts", "/dev/pts", 0, "ptmxmode=666");
    mount_new("tmpfs", "/dev/shm", MS_NODEV, tmpfs_options);
}

/* A job whose user is root owns the kernel's settings, and must not leave them changed. */
static void mount_kernel_views(void)
{
    const char *const controls[] = {"/proc/sys", "/proc/irq", "/proc/bus", "/proc/sysrq-trigger"};

    mount_new("sysfs", "/sys", MS_RDONLY, NULL);
    mount_new("proc", "/proc", 0, NULL);
    for (size_t i = 0; i < COUNT_OF(controls); i++)
        mount_read_only(controls[i], controls[i]);
}

pid_t enter_root(const struct job_image *image, const struct shepherd_job *job, uint32_t rank)
{
    const struct job_file *files = job_at(image, image->files.offset);
    const char *directory = job_at(image, image->directory);
    const char *tmpfs_options = job->has_huge_pages ? "huge=within_size" : "huge=never";
    pid_t server = mount_service_node(image, job->yod, rank);
    dev_t numbers[COUNT_OF(devices)];

    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        struct stat device;

        must(stat(devices[i], &device), "find %s", devices[i]);
        numbers[i] = device.st_rdev;
    }
    /* The stage stays within reach as the working directory, while symbolic links follow ROOT. */
    mount_new("tmpfs", STAGE, MS_NOATIME, tmpfs_options);
    must(chdir(STAGE), "enter " STAGE);
    must(chroot(ROOT), "enter " ROOT);
    mount_kernel_views();
    mount_devices(numbers, tmpfs_options);
    for (uint64_t i = 0; i < image->files.count; i++)
        place_file(image, &files[i], decimal(i).text);
    must(chdir(directory), "enter %s", directory);
    return server;
}
