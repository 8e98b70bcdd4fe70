/* What the ranks of a job find in /tmp. Its names there begin with the prefix that it is given. */
#include "kernel_show.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define TURNS 20

static const char *prefix;

/* Good until the next call but one. */
static const char *named(const char *ending)
{
    static char paths[2][PATH_MAX];
    static int turn;

    snprintf(paths[++turn % 2], PATH_MAX, "%s%s", prefix, ending);
    return paths[turn % 2];
}

static int holds(const char *path, const char *expected)
{
    char text[64] = "";
    int fd = open(path, O_RDONLY);

    return read(fd, text, sizeof text - 1) >= 0 && close(fd) == 0 && strcmp(text, expected) == 0;
}

static int put(const char *path, const char *text)
{
    int fd = creat(path, 0600);

    return write(fd, text, strlen(text)) == (long)strlen(text) && close(fd) == 0;
}

static int count_listed(DIR *folder)
{
    const char *start = basename(prefix);
    int count = 0;

    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += strncmp(entry->d_name, start, strlen(start)) == 0;
    return count;
}

static void beside_the_hosts(void)
{
    DIR *folder = opendir("/tmp");

    FACT(holds(named("input"), "given") && put(named("input"), "changed"));
    FACT(put(named("folder/result"), "result"));
    FACT(rmdir(named("remade")) == 0 && mkdir(named("remade"), 0700) == 0);
    FACT(put(named("remade/result"), "result") && put(named("new"), "scratch"));
    FACT(count_listed(folder) == 4 && count_listed(folder) == 4);
    FACT(faccessat(dirfd(folder), basename(named("new")), R_OK, 0) == 0);
    FACT(faccessat(dirfd(folder), basename(named("input")), R_OK, 0) == 0);
    FACT(rename(named("new"), named("input")) == -1 && errno == EXDEV);
    FACT(rename(named("new"), named("left")) == 0 && holds(named("left"), "scratch"));
    FACT(rename(named("input"), named("moved")) == 0);
    closedir(folder);
}

static unsigned long free_bytes(void)
{
    struct statvfs status = {0};

    statvfs("/tmp", &status);
    return status.f_bavail * status.f_frsize;
}

static void running_out(void)
{
    static char bytes[100000];
    unsigned long before = free_bytes(), written = 0;
    char path[PATH_MAX];
    int fd = mkstemp(strcpy(path, named("XXXXXX")));

    FACT(before > 2 * MEGABYTE && before < 4 * MEGABYTE);
    for (long result; (result = write(fd, bytes, sizeof bytes)) > 0;)
        written += result;
    FACT(errno == ENOSPC && written > before - 4 * PAGE && free_bytes() == 0);
    FACT(ftruncate(fd, 0) == 0 && unlink(path) == 0 && close(fd) == 0 && free_bytes() == before);

    FILE *file = tmpfile();

    FACT(file && fwrite(bytes, sizeof bytes, 1, file) == 1 && free_bytes() < before);
    FACT(file && posix_fallocate(fileno(file), 0, 8 * MEGABYTE) == ENOSPC && fclose(file) == 0);
}

/* Each node's two ranks count in one file, and no other node's. */
static void sharing(void)
{
    int fd = open(named("count"), O_RDWR | O_CREAT, 0600);
    char count = 0;

    for (int turn = 0; turn < TURNS; turn++) {
        if (flock(fd, LOCK_EX) < 0 || pread(fd, &count, 1, 0) < 0)
            exit(1);
        count++;
        if (pwrite(fd, &count, 1, 0) < 0 || flock(fd, LOCK_UN) < 0)
            exit(1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    FACT(pread(fd, &count, 1, 0) == 1 && count == 2 * TURNS);
    unlink(named("count"));
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int count, char **arguments)
{
    int rank;

    prefix = arguments[count - 1];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    sharing();
    if (rank == 0) {
        beside_the_hosts();
        running_out();
    }
    return MPI_Finalize();
}
