/*
 * One thread of rank 0 puts to rank 1, on the same node, while another closes the interface and
 * then spoils the buffer. No spoiled byte may arrive. It speaks to the QK without the library,
 * which would not let the two overlap.
 */
#include "kernel_show.h"
#include "os/include/qk.h"
#include "portals/include/p3/system.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define ROUNDS       40
#define BYTES        (512 * 1024L)
#define HANDLE(kind) ((ptl_handle_any_t)(kind) << PTL_KIND_SHIFT)

static volatile char bytes[ROUNDS + 1][BYTES]; /* the last is for saying that it is over */
static struct ptl_command put = {.operation = PTL_OP_PUT};
static atomic_int puts_made;

static long submit(const struct ptl_command *command)
{
    return qk_call(QK_PORTALS_SUBMIT, QK_ROLE_PROGRAM, (long)command, 0, 0);
}

/* Its one descriptor is all the bytes. */
static void open_interface(void)
{
    static _Alignas(struct ptl_shared) char shared[PAGE];
    struct qk_portals_open open = {
        .shared = (uint64_t)shared, .capacity = 4, .id.pid = PTL_PID_ANY};
    const struct ptl_command post = {
        .operation = PTL_OP_POST,
        .post = {.md = {.start = (uint64_t)bytes,
                        .length = sizeof bytes,
                        .threshold = PTL_MD_THRESH_INF,
                        .options = PTL_MD_OP_PUT | PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE,
                        .eq = PTL_EQ_NONE,
                        .handle = HANDLE(PTL_KIND_MD)},
                 .source = {PTL_NID_ANY, PTL_PID_ANY},
                 .me = HANDLE(PTL_KIND_ME),
                 .base = PTL_HANDLE_NONE,
                 .condition.eq = PTL_EQ_NONE,
                 .flags = PTL_POST_ENTRY | PTL_POST_DESCRIPTOR}};

    if (qk_call(QK_PORTALS_OPEN, QK_ROLE_PROGRAM, (long)&open, 0, 0) != 0 ||
        submit(&post) != PTL_OK)
        abort();
    put.request = (struct ptl_request){
        .target = {open.id.nid, NIC_RANK_PID(1)}, .length = BYTES, .md = HANDLE(PTL_KIND_MD)};
}

static void *keep_putting(void *unused __attribute__((unused)))
{
    while (submit(&put) == PTL_OK)
        puts_made++;
    return NULL;
}

static void await_receiver(void)
{
    open_interface();
    struct ptl_command get = {.operation = PTL_OP_GET, .request = put.request};

    for (get.request.length = 1; !bytes[0][0];)
        submit(&get);
    qk_call(QK_PORTALS_CLOSE, QK_ROLE_PROGRAM, 0, 0, 0);
}

static void send(void)
{
    await_receiver();
    for (int round = 0; round <= ROUNDS; round++) {
        pthread_t sender;

        open_interface();
        put.request.remote_offset = round * BYTES;
        bytes[0][BYTES - 1] = 1;
        puts_made = 0;
        pthread_create(&sender, NULL, keep_putting, NULL);
        while (!puts_made)
            continue;
        qk_call(QK_PORTALS_CLOSE, QK_ROLE_PROGRAM, 0, 0, 0);
        bytes[0][BYTES - 1] = 2;
        pthread_join(sender, NULL);
    }
}

static void receive(void)
{
    const struct timespec moment = {.tv_nsec = 10 * 1000 * 1000};
    int whole = 0;

    bytes[0][0] = 1;
    open_interface();
    while (!bytes[ROUNDS][BYTES - 1])
        nanosleep(&moment, NULL);
    for (int round = 0; round < ROUNDS; round++)
        whole += bytes[round][BYTES - 1] == 1;
    FACT(whole == ROUNDS);
}

int main(void)
{
    if (strcmp(getenv("PMI_RANK"), "0") == 0)
        send();
    else
        receive();
    return 0;
}
