/* Reports what a rank sees of its node. The argument says what. */
#include "kernel_show.h"
#include "os/include/qk.h"
#include "portals/core/address_map.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#define DENSE_PAGES (128 * MEGABYTE / PAGE) /* a larger piece would take too long word by word */

static double seconds(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void place(void)
{
    cpu_set_t cores;

    sched_getaffinity(0, sizeof cores, &cores);
    printf("%s %d %d\n", getenv("PMI_RANK"), sched_getcpu(), CPU_COUNT(&cores));
}

static void memory(void)
{
    struct sysinfo information;

    sysinfo(&information);
    printf("%lu %lu\n", information.totalram, information.freeram);
}

static uint64_t physical_of(const struct ptl_address_map *map, uint64_t address)
{
    for (uint32_t i = 0; i < map->overlays_used; i++)
        if (address >= map->overlays[i].start && address < map->overlays[i].end)
            return map->shared_base + map->overlays[i].offset + (address - map->overlays[i].start);
    return map->private_base + address;
}

/* Where the job image, its own code, the C library's and its data lie. Only AP shows the map. */
static void physical(void)
{
    static _Alignas(struct ptl_shared) char shared[PAGE];
    struct qk_portals_open open = {
        .shared = (uint64_t)shared, .capacity = 1, .id.pid = PTL_PID_ANY};

    qk_call(QK_PORTALS_OPEN, QK_ROLE_PROGRAM, (long)&open, 0, 0);
    const struct ptl_address_map *map = (const void *)open.address_map;

    if (!map)
        abort();
    printf("%lu %lu %lu %lu\n", map->shared_base, physical_of(map, (uint64_t)physical),
           physical_of(map, (uint64_t)printf), physical_of(map, (uint64_t)shared));
}

/* Takes all the memory that there is, and leaves a mark of its own on each word or page. */
static void fill(void)
{
    const long mark = (long)getpid() << 48;
    long total = 0, dirty = 0, lost = 0;

    for (long pages = 1L << 20; pages > 0; pages /= 2) {
        for (char *piece; (piece = map_pages(pages)) != MAP_FAILED; total += pages) {
            volatile long *words = (long *)piece;
            const long step = pages > DENSE_PAGES ? PAGE / sizeof *words : 1;

            for (long i = 0; i < pages * PAGE / (long)sizeof *words; i += step) {
                dirty += words[i] != 0;
                words[i] = (long)&words[i] ^ mark;
            }
            for (long i = 0; i < pages * PAGE / (long)sizeof *words; i += step)
                lost += words[i] != ((long)&words[i] ^ mark);
        }
    }
    printf("%ld %ld %ld\n", total * PAGE, dirty, lost);
}

/* Answers each line of input with the time of day. */
static void tell_time(void)
{
    while (getchar() != EOF)
        printf("%f\n", seconds(CLOCK_REALTIME));
}

/* The sum of this core's column. */
static long interrupts(void)
{
    char text[PAGE] = {0};
    int fd = open("/proc/interrupts", O_RDONLY);
    long sum = 0;

    if (read(fd, text, sizeof text - 1) <= 0 || close(fd) < 0)
        abort();
    for (char *next = text; (next = strchr(next, ':')) != NULL;) {
        long count = 0;

        next++;
        for (int core = 0; core <= sched_getcpu(); core++)
            count = strtol(next, &next, 10);
        sum += count;
    }
    return sum;
}

/* Interrupts in a second of computing. The launch's own may come late, so it has a few tries. */
static void compute(void)
{
    long taken = -1;

    for (int spell = 0; spell < 10 && taken != 0; spell++) {
        long start = interrupts();

        for (double end = seconds(CLOCK_MONOTONIC) + 1; seconds(CLOCK_MONOTONIC) < end;)
            continue;
        taken = interrupts() - start;
    }
    long start = interrupts();
    usleep(100000); /* which shows that the count can move */
    printf("%ld %ld\n", taken, interrupts() - start);
}

static void do_nothing(int number)
{
    (void)number;
}

static void doze(void)
{
    struct timespec left = {0};
    const struct timespec hour = {.tv_sec = 3600};

    signal(SIGUSR1, do_nothing);
    puts("dozing");
    FACT(nanosleep(&hour, &left) == -1 && errno == EINTR);
    FACT(left.tv_sec > 3000 && left.tv_sec < hour.tv_sec);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*report)(void);
    } reports[] = {{"place", place},      {"memory", memory},   {"fill", fill},
                   {"time", tell_time},   {"compute", compute}, {"doze", doze},
                   {"physical", physical}};
    static char buffer[PAGE];

    setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    for (size_t i = 0; i < sizeof reports / sizeof *reports; i++)
        if (strcmp(arguments[count - 1], reports[i].name) == 0) {
            reports[i].report();
            return 0;
        }
    return 2;
}
