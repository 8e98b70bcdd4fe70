/* Catamount's calls, in the situation that the argument names. Built with -DWITH_MPI for "mpi". */
#include <catamount/cnos_mpi_os.h>
#include <catamount/dclock.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#define CHECK(condition) check(condition, #condition, __LINE__)

static volatile sig_atomic_t caught;

static void check(int passed, const char *text, int line)
{
    if (passed)
        return;
    (void)fprintf(stderr, "line %d: %s is false\n", line, text);
    exit(EXIT_FAILURE);
}

/* Rank 0 comes late, and the file shows that the others waited for it. */
static void barrier(void)
{
    if (cnos_get_rank() == 0) {
        usleep(100000);
        CHECK(fclose(fopen("arrived", "w")) == 0);
    }
    CHECK(cnos_barrier() == 0);
    CHECK(access("arrived", F_OK) == 0);
}

static void identity(void)
{
    cnos_nidpid_map_t *map;
    ptl_process_id_t id;
    ptl_handle_ni_t ni;
    int interfaces, rank = cnos_get_rank();

    barrier();
    CHECK(cnos_get_nidpid_map(&map) == cnos_get_size());
    CHECK(PtlInit(&interfaces) == PTL_OK);
    CHECK(PtlNIInit(CRAY_QK_NAL, PTL_PID_ANY, NULL, NULL, &ni) == PTL_OK);
    CHECK(PtlGetId(ni, &id) == PTL_OK);
    CHECK(map[rank].nid == id.nid && map[rank].pid == id.pid);
    CHECK(cnos_barrier() == 0);
    printf("%d of %d\n", rank, cnos_get_size());
    free(map);
}

static void desert(void)
{
    if (cnos_get_rank() != 1)
        printf("passed with %d\n", cnos_barrier());
}

static void count_signal(int number)
{
    caught += number == SIGUSR1;
}

static void signals(void)
{
    int rank = cnos_get_rank();

    (void)signal(SIGUSR1, count_signal);
    CHECK(killrank(rank, SIGUSR1) == 0 && caught == 1);
    CHECK(killrank(rank ^ 1, 0) == 0);
    CHECK(killrank(rank ^ 1, SIGUSR1) == -1 && errno == ENOTSUP);
    CHECK(killrank(cnos_get_size(), SIGUSR1) == -1 && errno == ESRCH);
    CHECK(killrank(-1, 1000) == -1 && errno == EINVAL);
    CHECK(cnos_barrier() == 0);
    CHECK(rank != 1 || killrank(-1, SIGUSR1) == 0);
    CHECK(cnos_barrier() == 0);
    while (caught < 2)
        usleep(1000);
    puts("caught");
    (void)fflush(stdout);
    CHECK(cnos_barrier() == 0);
    CHECK(rank != 0 || killrank(-1, SIGKILL) == 0);
    for (;;)
        pause();
}

/* Either way round, the seconds enclose the cycles, so a slow host only loosens the bounds. */
static void clocks(void)
{
    double outer = dclock();
    unsigned long long cycles = __builtin_ia32_rdtsc();
    double inner = dclock();

    usleep(200000);
    inner = dclock() - inner;
    cycles = __builtin_ia32_rdtsc() - cycles;
    outer = dclock() - outer;
    double seconds = (double)cycles / (__cpu_mhz * 1e6);
    CHECK(inner >= 0.2 && seconds > 0.98 * inner && seconds < 1.02 * outer);
    puts("agree");
}

static void alone(void)
{
    cnos_nidpid_map_t *map;

    printf("%d %d %d %d\n", cnos_launcher() == CNOS_LAUNCHER_YOD, cnos_get_rank(), cnos_get_size(),
           cnos_get_nidpid_map(&map));
    CHECK(cnos_barrier() == -1);
}

#ifdef WITH_MPI
static void beside_mpi(void)
{
    int rank, sum;

    CHECK(cnos_barrier() == 0);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(rank == cnos_get_rank());
    barrier();
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    printf("%d, then %d\n", sum, cnos_barrier());
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } situations[] = {
        {"identity", identity}, {"desert", desert}, {"signals", signals},
        {"clocks", clocks},     {"alone", alone},
#ifdef WITH_MPI
        {"mpi", beside_mpi},
#endif
    };

    for (size_t i = 0; argc == 2 && i < sizeof situations / sizeof *situations; i++) {
        if (strcmp(argv[1], situations[i].name) == 0) {
            situations[i].run();
            return EXIT_SUCCESS;
        }
    }
    (void)fputs("usage: portals_job SITUATION\n", stderr);
    return EXIT_FAILURE;
}
