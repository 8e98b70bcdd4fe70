/* Two ranks print /proc/interrupts' counts for the NIC, before and after a run of puts. */
#include <p3rt/p3rt.h>

#include <catamount/cnos_mpi_os.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call)         CHECK((call) == PTL_OK)

#define PORTAL        40
#define EVENTS        64
#define EXCHANGES     8
#define LONGEST_SHORT 32 /* bytes that ride in a header */

static ptl_process_id_t partner;
static ptl_handle_eq_t sent, served;
static ptl_handle_md_t source;

static void check(int passed, const char *text, int line)
{
    if (passed)
        return;
    (void)fprintf(stderr, "line %d: %s is false\n", line, text);
    exit(EXIT_FAILURE);
}

static void await(ptl_handle_eq_t eq, ptl_event_kind_t kind)
{
    ptl_event_t event;

    do
        OK(PtlEQWait(eq, &event));
    while (event.type != kind);
}

static void exchange(ptl_size_t length)
{
    OK(PtlPutRegion(source, 0, length, PTL_ACK_REQ, partner, PORTAL, 0, 0, 0, 0));
    await(served, PTL_EVENT_PUT_END);
    await(sent, PTL_EVENT_ACK);
}

static void read_nic_interrupts(char *line, int size)
{
    FILE *table = fopen("/proc/interrupts", "r");

    CHECK(table != NULL);
    do
        CHECK(fgets(line, size, table) != NULL);
    while (!strcasestr(line, "portals"));
    (void)fclose(table);
}

static void set_up(void)
{
    static char outgoing[LONGEST_SHORT + 1], incoming[sizeof outgoing];
    ptl_process_id_t anyone = {PTL_NID_ANY, PTL_PID_ANY};
    ptl_md_t md = {outgoing, sizeof outgoing, .threshold = PTL_MD_THRESH_INF};
    ptl_handle_ni_t ni;
    int interfaces;

    OK(PtlInit(&interfaces));
    OK(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni));
    OK(PtlGetRankId(ni, cnos_get_rank() ^ 1, &partner));
    OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, &sent));
    OK(PtlEQAlloc(ni, EVENTS, PTL_EQ_HANDLER_NONE, &served));
    md.eq_handle = sent;
    OK(PtlMDBind(ni, md, PTL_RETAIN, &source));
    md.start = incoming;
    md.options = PTL_MD_OP_PUT | PTL_MD_MANAGE_REMOTE;
    md.eq_handle = served;
    OK(PtlMEMDAttach(ni, PORTAL, anyone, 0, 0, PTL_RETAIN, PTL_INS_AFTER, md, PTL_RETAIN, NULL,
                     NULL));
    CHECK(cnos_barrier() == 0);
}

/* The barrier and the output take interrupts of their own, so exchanges keep them out. */
int main(void)
{
    char before[512], after[512];

    set_up();
    exchange(0);
    read_nic_interrupts(before, sizeof before);
    exchange(0);
    for (int i = 0; i < EXCHANGES; i++)
        exchange(LONGEST_SHORT + i % 2);
    read_nic_interrupts(after, sizeof after);
    exchange(0);
    printf("%d %s%d %s", cnos_get_rank(), before, cnos_get_rank(), after);
    PtlFini();
    return EXIT_SUCCESS;
}
