/*
 * Counts the host instructions that an 8-byte put takes, from PtlPut until each end has read its
 * END event. It needs the exact clock, on which time is instructions, and two nodes of one core, so
 * that the receiver feels its node's interrupts. Each figure is the median over the messages.
 */
#include "os/include/qk.h"

#include <mpi.h>
#include <portals3.h>
#include <stdio.h>
#include <stdlib.h>

#define MESSAGES     101
#define PORTAL       20
#define SETTLE_TURNS 20000 /* ample for a message to arrive */
#define RULER_TURNS  10000

#define TIME(samples, call)                                                                        \
    do {                                                                                           \
        uint64_t start = __builtin_ia32_rdtsc();                                                   \
        int result = call;                                                                         \
        *(samples) = __builtin_ia32_rdtsc() - start;                                               \
        require(result == PTL_OK, #call);                                                          \
    } while (0)

static volatile uint64_t word;
static uint64_t first_step[MESSAGES], second_step[MESSAGES];
static double ticks_per_instruction;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    (void)fprintf(stderr, "put_cost: %s failed\n", what);
    exit(EXIT_FAILURE);
}

/* Two instructions a turn. */
static int spin(uint64_t turns)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    return PTL_OK;
}

static int by_value(const void *first, const void *second)
{
    return (*(const uint64_t *)first > *(const uint64_t *)second) -
           (*(const uint64_t *)first < *(const uint64_t *)second);
}

static double median(uint64_t *samples)
{
    qsort(samples, MESSAGES, sizeof *samples, by_value);
    uint64_t middle = samples[MESSAGES / 2];

    return (double)middle;
}

static void calibrate(void)
{
    for (int i = 0; i < MESSAGES; i++)
        TIME(&first_step[i], spin(RULER_TURNS));
    ticks_per_instruction = median(first_step) / (2.0 * RULER_TURNS);
}

/* The longest turn of a loop that waits for a message's bytes, beyond its shortest. */
static uint64_t time_taken_from_us(uint64_t awaited)
{
    uint64_t last = __builtin_ia32_rdtsc(), longest = 0, shortest = UINT64_MAX;

    for (int turns_left = 4; turns_left > 0; turns_left -= word >= awaited) {
        uint64_t now = __builtin_ia32_rdtsc();

        longest = now - last > longest ? now - last : longest;
        shortest = now - last < shortest && turns_left < 4 ? now - last : shortest;
        last = now;
    }
    return longest - shortest;
}

static void send_all(ptl_handle_md_t md, ptl_handle_eq_t eq, ptl_process_id_t target)
{
    ptl_event_t event;

    for (int i = 0; i < MESSAGES; i++) {
        spin(SETTLE_TURNS);
        word = i + 1;
        TIME(&first_step[i], PtlPut(md, PTL_NO_ACK_REQ, target, PORTAL, 0, 0, 0, 0));
        spin(SETTLE_TURNS);
        TIME(&second_step[i], PtlEQGet(eq, &event));
        require(event.type == PTL_EVENT_SEND_END, "the send");
    }
}

static void receive_all(ptl_handle_eq_t eq)
{
    ptl_event_t event;

    for (int i = 0; i < MESSAGES; i++) {
        first_step[i] = time_taken_from_us(i + 1);
        TIME(&second_step[i], PtlEQGet(eq, &event));
        require(event.type == PTL_EVENT_PUT_END && event.mlength == sizeof word, "the receive");
    }
}

/* All zero on Linux. */
static struct qk_counters read_counters(void)
{
    struct qk_counters counters = {0};

    qk_call(QK_COUNTERS, 0, (long)&counters, 0, 0);
    return counters;
}

static void print_counts(const char *end, const char *first_name, struct qk_counters before)
{
    struct qk_counters after = read_counters();

    printf("%s %s=%.0f event=%.0f messages=%d traps=%lu interrupts=%lu\n", end, first_name,
           median(first_step) / ticks_per_instruction, median(second_step) / ticks_per_instruction,
           MESSAGES, after.calls ? after.calls - before.calls - 1 : 0,
           after.nic_interrupts - before.nic_interrupts);
}

int main(int argc, char **argv)
{
    const ptl_process_id_t anyone = {PTL_NID_ANY, PTL_PID_ANY};
    ptl_process_id_t receiver;
    ptl_handle_ni_t ni;
    ptl_handle_eq_t eq;
    ptl_handle_md_t md;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    require(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni) == PTL_OK &&
                PtlGetId(ni, &receiver) == PTL_OK &&
                PtlEQAlloc(ni, 16, PTL_EQ_HANDLER_NONE, &eq) == PTL_OK,
            "opening the interface");
    ptl_md_t bytes = {
        .start = (void *)&word,
        .length = sizeof word,
        .threshold = PTL_MD_THRESH_INF,
        .options = PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE | PTL_MD_EVENT_START_DISABLE,
        .eq_handle = eq,
    };
    require(PtlMEMDAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, bytes, PTL_RETAIN,
                          NULL, &md) == PTL_OK,
            "attaching a descriptor");
    calibrate();
    MPI_Bcast(&receiver, sizeof receiver, MPI_BYTE, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);

    struct qk_counters before = read_counters();
    if (rank == 0) {
        send_all(md, eq, receiver);
        print_counts("sender", "put", before);
    } else {
        receive_all(eq);
        print_counts("receiver", "interrupt", before);
    }
    return MPI_Finalize();
}
