/* /dev/shm, and copies between ranks. Two ranks of one node print the same on every kernel. */
#include "kernel_show.h"

#include <dirent.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#define TURNS      300
#define LONG_BYTES (600 * 1024L + 5) /* more than CNW copies at once */
#define TRIALS     400
#define FILES      12

static int rank;

static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static char *map_shared(int fd, long bytes)
{
    return mmap(NULL, bytes, READ_WRITE, MAP_SHARED, fd, 0);
}

static long size_of(const char *path)
{
    struct stat status;

    return stat(path, &status) ? -1 : status.st_size;
}

static int is_listed(const char *name)
{
    DIR *folder = opendir("/dev/shm");
    int count = 0;

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += strcmp(entry->d_name, name) == 0;
    return folder && closedir(folder) == 0 ? count : -1;
}

static void files_are_files(void)
{
    int fd = shm_open("/plain", O_RDWR | O_CREAT | O_EXCL, 0600);
    char text[8] = "";

    CALL(shm_open("/plain", O_RDWR | O_CREAT | O_EXCL, 0600));
    CALL(shm_open("/absent", O_RDWR, 0));
    FACT(write(fd, "abcdef", 6) == 6 && lseek(fd, 0, SEEK_END) == 6);
    FACT(ftruncate(fd, 2) == 0 && ftruncate(fd, 3 * PAGE) == 0);
    FACT(pread(fd, text, 4, 0) == 4 && memcmp(text, "ab\0", 4) == 0);
    FACT(posix_fallocate(fd, 0, PAGE) == 0 && size_of("/dev/shm/plain") == 3 * PAGE);
    FACT(is_listed("plain") == 1);
    int reader = shm_open("/plain", O_RDONLY, 0);
    CALL(map_shared(reader, PAGE));
    CALL(ftruncate(reader, 0));
    char *bytes = map_shared(fd, 3 * PAGE);
    FACT(shm_unlink("/plain") == 0 && close(fd) == 0 && is_listed("plain") == 0);
    bytes[PAGE] = 'x';
    FACT(pread(reader, text, 1, PAGE) == 1 && text[0] == 'x');
    FACT(read(reader, bytes + 2 * PAGE, 2) == 2 && bytes[2 * PAGE + 1] == 'b');
    FACT(close(reader) == 0 && munmap(bytes, 3 * PAGE) == 0);
    CALL(shm_unlink("/plain"));
}

static void a_page_outlives_two_unmappings_of_its_neighbour(void)
{
    int fd = shm_open("/halved", O_RDWR | O_CREAT, 0600);
    char *bytes = truncate("/dev/shm/halved", 2 * PAGE) ? NULL : map_shared(fd, 2 * PAGE);

    if (!bytes || shm_unlink("/halved") || close(fd))
        abort();
    bytes[PAGE] = 'k';
    FACT(munmap(bytes, PAGE) == 0 && munmap(bytes, PAGE) == 0);
    fd = shm_open("/next", O_RDWR | O_CREAT, 0600);
    FACT(ftruncate(fd, 2 * PAGE) == 0 && bytes[PAGE] == 'k');
    FACT(munmap(bytes + PAGE, PAGE) == 0 && shm_unlink("/next") == 0 && close(fd) == 0);
}

/* Files grow, shrink and go at random. Each must keep its bytes, and gain only zeros. */
static void room_is_used_again(void)
{
    static char bytes[40 * PAGE];
    int fds[FILES] = {0};
    long sizes[FILES] = {0}, wrong = 0;
    struct statfs before, after;

    srandom(1);
    statfs("/dev/shm", &before);
    for (int trial = 0; trial < TRIALS; trial++) {
        int which = (int)(random() % FILES);
        long size = 1 + random() % (long)sizeof bytes;
        long kept = size < sizes[which] ? size : sizes[which];

        if (!fds[which]) {
            fds[which] = shm_open("/passing", O_RDWR | O_CREAT | O_EXCL, 0600);
            shm_unlink("/passing");
        }
        wrong += ftruncate(fds[which], size) || pread(fds[which], bytes, size, 0) != size;
        wrong += kept && !all_are(bytes, kept, (char)(1 + which));
        wrong += size > kept && !all_are(bytes + kept, size - kept, 0);
        wrong += pwrite(fds[which], memset(bytes, 1 + which, size), size, 0) != size;
        sizes[which] = size;
        if (random() % 4 == 0 && close(fds[which]) == 0)
            sizes[which] = fds[which] = 0;
    }
    for (int which = 0; which < FILES; which++)
        wrong += fds[which] && close(fds[which]);
    FACT(wrong == 0);
    FACT(statfs("/dev/shm", &after) == 0 && after.f_bfree == before.f_bfree);
}

static void a_mutex_is_shared(void)
{
    int fd = shm_open("/counter", O_RDWR | O_CREAT, 0600);
    struct {
        pthread_mutex_t mutex;
        long count;
    } *shared = ftruncate(fd, PAGE) ? NULL : (void *)map_shared(fd, PAGE);
    pthread_mutexattr_t attributes;

    if (!shared)
        abort();
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    if (rank == 0)
        pthread_mutex_init(&shared->mutex, &attributes);
    meet();
    for (int turn = 0; turn < TURNS; turn++) {
        pthread_mutex_lock(&shared->mutex);
        long count = shared->count;
        usleep(turn % 50 ? 0 : 1000);
        shared->count = count + 1;
        pthread_mutex_unlock(&shared->mutex);
    }
    meet();
    if (rank == 0)
        FACT(shared->count == 2L * TURNS);
}

static void one_rank_copies_from_another(void)
{
    static const char constant[2 * PAGE] = "in the program's text";
    static char theirs[LONG_BYTES], own[LONG_BYTES];
    struct {
        int pid;
        struct iovec variable, constant;
    } other = {getpid(), {theirs, LONG_BYTES}, {(char *)constant, sizeof constant}};
    struct iovec halves[] = {{own, 7}, {NULL, 0}, {own + 7, LONG_BYTES - 7}}, none = {NOWHERE, 1};

    memset(theirs, 'a' + rank, LONG_BYTES);
    MPI_Bcast(&other, sizeof other, MPI_BYTE, 1, MPI_COMM_WORLD);
    if (rank == 0) {
        FACT(process_vm_readv(other.pid, halves, 3, &other.variable, 1, 0) == LONG_BYTES);
        FACT(all_are(own, LONG_BYTES, 'b'));
        FACT(process_vm_readv(other.pid, halves, 3, &other.constant, 1, 0) == sizeof constant);
        FACT(strcmp(own, constant) == 0);
        CALL(process_vm_writev(other.pid, halves, 3, &other.constant, 1, 0));
        CALL(process_vm_readv(other.pid, halves, 3, &none, 1, 0));
        CALL(process_vm_readv(other.pid, &none, 1, &other.variable, 1, 0));
        CALL(process_vm_readv(30000, halves, 3, &other.variable, 1, 0));
        memset(own, 'c', LONG_BYTES);
        FACT(process_vm_writev(other.pid, halves, 3, &other.variable, 1, 0) == LONG_BYTES);
    }
    meet();
    if (rank == 1 && !all_are(theirs, LONG_BYTES, 'c'))
        abort();
}

/* Of all the pool, the first file takes three eighths, and the second half. */
static void a_file_grows_into_the_gap_below_it(void)
{
    struct statfs pool;
    long eighth = statfs("/dev/shm", &pool) ? 0 : (long)pool.f_bfree / 8 * PAGE;
    int low = shm_open("/low", O_RDWR | O_CREAT, 0600);
    int high = shm_open("/high", O_RDWR | O_CREAT, 0600);
    char last = 0;

    FACT(ftruncate(low, 3 * eighth) == 0 && pwrite(high, "z", 1, 4 * eighth) == 1);
    FACT(ftruncate(low, 0) == 0 && ftruncate(high, 7 * eighth) == 0);
    FACT(pread(high, &last, 1, 4 * eighth) == 1 && last == 'z' && ftruncate(high, 0) == 0);
}

/* What CNW's pool cannot do. */
static void limits(void)
{
    int first = shm_open("/first", O_RDWR | O_CREAT, 0600);
    int second = shm_open("/second", O_RDWR | O_CREAT, 0600);
    char *bytes = ftruncate(first, 2 * PAGE) ? NULL : map_shared(first, 2 * PAGE);

    CALL(ftruncate(second, 1L << 40));
    CALL(ftruncate(second, PAGE));
    CALL(ftruncate(first, 3 * PAGE));
    CALL(ftruncate(first, PAGE));
    CALL(map_shared(first, 3 * PAGE));
    CALL(mmap(map_pages(1), PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, first, 0));
    CALL(munmap(bytes, 2 * PAGE));
    CALL(ftruncate(first, 3 * PAGE));
    CALL(process_vm_readv(getpid(), &(struct iovec){&first, 1}, 1, &(struct iovec){&second, 1}, 1,
                          0));
}

int main(int count, char **arguments)
{
    if (count > 1) {
        a_file_grows_into_the_gap_below_it();
        limits();
        return 0;
    }
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    meet();
    if (rank == 0) {
        files_are_files();
        a_page_outlives_two_unmappings_of_its_neighbour();
        room_is_used_again();
    }
    meet();
    a_mutex_is_shared();
    one_rank_copies_from_another();
    return MPI_Finalize();
}
