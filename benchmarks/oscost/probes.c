#include "probes.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/benchmark.h"
#include "common/timer.h"
#include "common/traffic.h"

#define TIMER_DELAY_US 200
#define MESSAGE_GAP_NS (400 * 1000L) /* between two for the same rank */
#define PATIENCE_NS    (5 * NS_PER_SECOND)
#define TOUCH_BYTES    4096
#define TOUCHED        1

/* Traps */

/* syscall() always enters the kernel, where the C library's own functions might not. */
struct samples probe_trap(int count, long calls)
{
    const long parent = syscall(SYS_getppid);
    struct samples samples = {0};
    long wrong = 0;
    while (samples.count < count) {
        const uint64_t start = timer_ns();
        for (long call = 0; call < calls; call++)
            wrong |= syscall(SYS_getppid) ^ parent;
        samples.values[samples.count++] = (double)(timer_ns() - start) / (double)calls;
    }
    if (wrong || parent < 0)
        benchmark_fail("the system call gave a wrong answer");
    return samples;
}

/* Interrupts */

static volatile long rung;

/*
 * Spins until the word is set, and adds the length of the turns in which that happened. A detour
 * for any other cause, such as a tick, falls in other turns. Adds nothing if the word was set
 * already, and returns false if the deadline came first.
 */
static bool watch(const volatile long *word, uint64_t deadline, double ticks_per_ns,
                  struct samples *samples)
{
    uint64_t latest = timer_ticks();
    uint64_t earlier;
    if (*word)
        return true;
    do {
        earlier = latest;
        latest = timer_ticks();
    } while (!*word && latest < deadline);
    const uint64_t span = timer_ticks() - earlier;
    if (!*word)
        return false;
    samples->values[samples->count++] = (double)span / ticks_per_ns;
    return true;
}

static uint64_t ticks_in(long ns, double ticks_per_ns)
{
    return timer_ticks() + (uint64_t)((double)ns * ticks_per_ns);
}

static void ring(int number)
{
    (void)number;
    rung = 1;
}

/* A signal that comes before the loop has begun gives no sample, so the timer is set again. */
struct samples probe_timer_signal(int count, double ticks_per_ns)
{
    struct samples samples = {0};
    struct itimerval timer = {.it_value.tv_usec = TIMER_DELAY_US};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ring}, NULL);
    for (long missed = 0; samples.count < count;) {
        const int before = samples.count;
        const uint64_t deadline = ticks_in(PATIENCE_NS, ticks_per_ns);
        rung = 0;
        bool came = setitimer(ITIMER_REAL, &timer, NULL) == 0 &&
                    watch(&rung, deadline, ticks_per_ns, &samples);
        if (!came || (samples.count == before && ++missed > SAMPLES_MAX)) {
            benchmark_fail("the timer's signal did not come during the loop");
            break;
        }
    }
    return samples;
}

struct samples probe_interrupt(int count, double ticks_per_ns)
{
    struct samples samples = {0};
    struct traffic traffic = traffic_prepare(count);
    const long duration_ns = count * MESSAGE_GAP_NS;
    MPI_Barrier(MPI_COMM_WORLD);
    const uint64_t end_ns = timer_ns() + duration_ns;
    if (traffic.sends) {
        traffic_send(&traffic, duration_ns);
    } else {
        const uint64_t deadline = ticks_in(duration_ns + PATIENCE_NS, ticks_per_ns);
        for (int message = 0; message < count; message++)
            watch(&traffic.inbox[message], deadline, ticks_per_ns, &samples);
    }
    timer_sleep_until(end_ns);
    traffic_finish(&traffic);
    return samples;
}

/* Memory */

static void check_touched(const volatile unsigned char *memory, long bytes)
{
    for (long offset = 0; offset < bytes; offset += TOUCH_BYTES)
        if (memory[offset] != TOUCHED || memory[offset + TOUCH_BYTES - 1] != 0)
            benchmark_fail("new memory was not clear, or did not keep what was written");
}

/*
 * One kernel clears memory as it is mapped, and another as it is touched, so only the two together
 * can be compared. The touch is a write, since a read may get a shared page of zeros. Nothing is
 * given back before the end, so no sample finds another's pages.
 */
struct touch_costs probe_first_touch(int count, long bytes)
{
    struct touch_costs costs = {.mapping.count = count, .whole.count = count};
    unsigned char *mapped[SAMPLES_MAX];
    const long touches = bytes / TOUCH_BYTES;
    bytes = touches * TOUCH_BYTES;

    for (int sample = 0; sample < count; sample++) {
        const uint64_t start = timer_ns();
        void *memory =
            mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        const uint64_t middle = timer_ns();
        for (long offset = 0; memory != MAP_FAILED && offset < bytes; offset += TOUCH_BYTES)
            ((volatile unsigned char *)memory)[offset] = TOUCHED;
        costs.whole.values[sample] = (double)(timer_ns() - start) / (double)touches;
        costs.mapping.values[sample] = (double)(middle - start) / (double)touches;
        if (benchmark_on_any_rank(memory == MAP_FAILED))
            benchmark_refuse("not enough memory for %d samples of %ld bytes", count, bytes);
        mapped[sample] = memory;
    }
    for (int sample = 0; sample < count; sample++) {
        check_touched(mapped[sample], bytes);
        munmap(mapped[sample], bytes);
    }
    return costs;
}
