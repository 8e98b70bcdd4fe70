#include "tests/unit/lone_ni.h"

#include <stdlib.h>
#include <string.h>

struct lone_ni lone;

static void release(void *hold)
{
    --*(int *)hold;
}

static int open_core(ptl_interface_t interface __attribute__((unused)), ptl_pid_t pid)
{
    struct ptl_ni_config config = {
        .id = {LONE_NID, pid == PTL_PID_ANY ? LONE_PID : pid},
        .jid = LONE_JID,
        .capacity = LONE_CAPACITY,
        .tables = malloc(ptl_table_bytes(LONE_CAPACITY)),
        .segments = malloc(ptl_segment_bytes(LONE_CAPACITY)),
        .shared = ptl_library.shared,
        .release = release,
    };

    config.segments_physical = (uint64_t)config.segments;
    ptl_ni_open(&lone.core, &config);
    ptl_library.id = config.id;
    if (lone.is_accelerated) {
        static const struct ptl_address_map all_but_null = {
            .low_start = 1, .low_end = UINT64_MAX, .high_end = UINT64_MAX};

        ptl_library.mailbox = &lone.mailbox;
        ptl_library.address_map = &all_but_null;
    }
    return PTL_OK;
}

static void close_core(void)
{
    ptl_ni_close(&lone.core);
    free(lone.core.config.tables);
    free(lone.core.config.segments);
}

static int run(const struct ptl_command *command)
{
    struct ptl_region region = {0};
    uint64_t start, length;

    if (ptl_is_request(command)) {
        int result =
            ptl_start(&lone.core, command, &lone.sent[lone.sent_count % COUNT_OF(lone.sent)]);

        lone.sent_count += result == PTL_OK;
        return result;
    }
    if (ptl_command_memory(command, &start, &length) != PTL_USES_NOTHING && start != 0) {
        region = (struct ptl_region){{start, 0}, (void *)start, &lone.holds, true, true};
        lone.holds++;
    }
    return ptl_execute(&lone.core, command, &region);
}

/* A NIC gives a result only if it is asked for one. */
static int submit(const struct ptl_command *command)
{
    int result = run(command);

    if (!lone.is_accelerated)
        return result;
    if (command->wants_result)
        lone.mailbox.results[lone.mailbox.result_count++ % NIC_RESULTS] = result;
    else if (result != PTL_OK)
        fail_msg("the library did not ask, and so missed %s", PtlErrorStr(result));
    return PTL_OK;
}

static void never_sleep(uint32_t activity __attribute__((unused)), int64_t timeout_ns)
{
    fail_msg("the library waits (%ld ns) for what cannot come", timeout_ns);
}

struct ptl_settings ptl_host_settings(void)
{
    static const struct ptl_bridge bridge = {
        .open = open_core, .close = close_core, .submit = submit, .sleep = never_sleep};

    return (struct ptl_settings){.bridge = &bridge, .capacity = LONE_CAPACITY, .is_runtime = true};
}

void *ptl_host_allocate(size_t bytes)
{
    return calloc(1, bytes);
}

void ptl_host_free(void *memory, size_t bytes __attribute__((unused)))
{
    free(memory);
}

uint64_t ptl_host_now(void)
{
    return 0;
}

void ptl_host_yield(void)
{
    fail_msg("the library's lock was never given back");
}

int lone_open_as(bool is_accelerated)
{
    int interfaces;

    lone = (struct lone_ni){.is_accelerated = is_accelerated};
    return PtlInit(&interfaces) ||
           PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &lone.ni) ||
           PtlEQAlloc(lone.ni, LONE_EVENTS, PTL_EQ_HANDLER_NONE, &lone.eq);
}

int lone_open(void **state __attribute__((unused)))
{
    return lone_open_as(false);
}

int lone_close(void **state __attribute__((unused)))
{
    PtlFini();
    return lone.holds;
}

struct ptl_transfer lone_take_sent(void)
{
    assert_in_range(lone.sent_count - lone.sent_taken, 1, COUNT_OF(lone.sent));
    return lone.sent[lone.sent_taken++ % COUNT_OF(lone.sent)];
}

void lone_finish(const struct ptl_transfer *transfer)
{
    ptl_finish(&lone.core, transfer, false);
}

struct ptl_header lone_request(enum ptl_message_kind kind, ptl_match_bits_t bits, uint32_t length)
{
    return (struct ptl_header){
        .kind = kind,
        .source_nid = PEER_NID,
        .source_pid = PEER_PID,
        .jid = LONE_JID,
        .match_bits = bits,
        .requested = length,
        .length = kind == PTL_MESSAGE_GET ? 0 : length,
    };
}

struct ptl_header lone_response(const struct ptl_header *request, uint32_t length)
{
    struct ptl_header response = *request;

    response.kind = request->kind == PTL_MESSAGE_PUT ? PTL_MESSAGE_ACK : PTL_MESSAGE_REPLY;
    response.source_nid = request->target_nid;
    response.source_pid = request->target_pid;
    response.length = length;
    return response;
}

static void *reach(void *context __attribute__((unused)), uint64_t address,
                   uint64_t length __attribute__((unused)))
{
    return (void *)address;
}

const struct ptl_memory lone_memory = {.reach = reach};

bool lone_arrive(struct ptl_header header, const void *payload)
{
    struct ptl_transfer transfer;

    if (!ptl_accept(&lone.core, &header, &transfer))
        return false;
    if (payload)
        assert_true(ptl_write(lone_memory, transfer.buffer, payload, transfer.length));
    lone_finish(&transfer);
    return true;
}

ptl_event_t lone_event(ptl_event_kind_t kind)
{
    ptl_event_t event;

    assert_int_equal(PtlEQGet(lone.eq, &event), PTL_OK);
    assert_string_equal(PtlEventKindStr(event.type), PtlEventKindStr(kind));
    return event;
}

void lone_assert_no_event(void)
{
    ptl_event_t event;

    assert_int_equal(PtlEQGet(lone.eq, &event), PTL_EQ_EMPTY);
}

uint64_t lone_drops(void)
{
    ptl_sr_value_t drops;

    assert_int_equal(PtlNIStatus(lone.ni, PTL_SR_DROP_COUNT, &drops), PTL_OK);
    return drops;
}
