/* What a process can learn of itself, its interface and its job. */
#include "suite.h"

#include <catamount/dclock.h>
#include <p3api/debug.h>
#include <p3rt/p3rt.h>
#include <pmi.h>
#include <stdio.h>
#include <unistd.h>

extern const char *ptl_event_str[];

static void identity(void)
{
    ptl_uid_t uid;
    ptl_jid_t jid;
    unsigned long to_self, to_partner;

    EQUAL(sizeof self.pid, IS_CRAY ? 2 : 4);
    CHECK(is_same_process(self, id_of(rank)) && !is_same_process(self, partner));
    OK(PtlGetUid(ni, &uid));
    EQUAL(uid, getuid());
    OK(PtlGetJid(ni, &jid));
    CHECK(jid != PTL_JID_ANY);
    OK(PtlNIDist(ni, self, &to_self));
    OK(PtlNIDist(ni, partner, &to_partner));
    EQUAL(to_self, 0);
    EQUAL(to_partner, partner.nid == self.nid ? 1 : 2);
}

static void limits_suit_known_programs(void)
{
    CHECK(limits.max_mes > 10000 && limits.max_mds > 10000 && limits.max_me_list >= 10000);
    CHECK(limits.max_pt_index >= 39 && limits.max_ac_index >= 7);
    CHECK(limits.max_md_iovecs >= 16 && limits.max_getput_md >= 8 && limits.max_eqs >= 16);
}

static void handles_name_their_interface(void)
{
    struct exposure exposed = expose(0, inbox(8, PUTS), PTL_RETAIN);
    ptl_handle_any_t handles[] = {ni, exposed.me, exposed.md, source, sent, served};
    ptl_handle_ni_t found;

    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        OK(PtlNIHandle(handles[i], &found));
        EQUAL(found, ni);
        for (size_t j = 0; j < COUNT_OF(handles); j++)
            EQUAL(PtlHandleIsEqual(handles[i], handles[j]) != 0, i == j);
    }
    OK(PtlMEUnlink(exposed.me));
    ptl_handle_any_t bad[] = {0, PTL_INVALID_HANDLE, PTL_HANDLE_NONE, exposed.me, exposed.md};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        GIVES(PtlNIHandle(bad[i], &found), PTL_HANDLE_INVALID);
}

static void names(void)
{
    for (unsigned code = 0; code < PTL_MAX_ERRNO; code++) {
        CHECK(strncmp(ptl_err_str[code], "PTL_", 4) == 0);
        CHECK(strcmp(ptl_err_str[code], PtlErrorStr(code)) == 0);
        for (unsigned other = 0; other < code; other++)
            CHECK(strcmp(ptl_err_str[code], ptl_err_str[other]) != 0);
    }
    CHECK(strcmp(ptl_err_str[PTL_MD_NO_UPDATE], "PTL_MD_NO_UPDATE") == 0);
    CHECK(strcmp(PtlErrorStr(PTL_MAX_ERRNO), "PTL_UNKNOWN_ERROR") == 0);
    for (ptl_event_kind_t kind = PTL_EVENT_GET_START; kind <= PTL_EVENT_UNLINK; kind++)
        CHECK(strcmp(ptl_event_str[kind], PtlEventKindStr(kind)) == 0);
    CHECK(strcmp(PtlEventKindStr(PTL_EVENT_REPLY_END), "PTL_EVENT_REPLY_END") == 0);
    CHECK(strcmp(PtlNIFailStr(ni, PTL_NI_OK), "PTL_NI_OK") == 0);
    CHECK(strcmp(PtlNIFailStr(ni, PTL_NI_FAIL), "PTL_NI_FAIL") == 0);
}

static void debugging_aids(void)
{
    ptl_handle_me_t me = expose(0xabc123, inbox(8, PUTS), PTL_RETAIN).me;
    FILE *output = stdout;
    char *text;
    size_t length;

    expose(0xdef456, inbox(8, PUTS), PTL_RETAIN);
    stdout = open_memstream(&text, &length);
    OK(PtlMEDump(me));
    CHECK(fflush(stdout) == 0 && strstr(text, "abc123") && !strstr(text, "def456"));
    OK(PtlTblDump(ni, PORTAL));
    CHECK(fflush(stdout) == 0 && strstr(text, "def456"));
    size_t before = length;
    OK(PtlNIEqDump(ni));
    CHECK(fclose(stdout) == 0 && length > before);
    stdout = output;
    free(text);
    unsigned mask = PtlNIDebug(ni, PTL_DBG_DROP);
    EQUAL(PtlNIDebug(PTL_INVALID_HANDLE, mask), PTL_DBG_DROP);
}

static void rank_helpers(void)
{
    ptl_nid_t nids[ranks], other_nids[] = {70000, 8};
    ptl_pid_t pids[ranks], other_pids[] = {5, 6};
    ptl_process_id_t id;
    unsigned own, size;

    OK(PtlGetRank(ni, &own, &size));
    CHECK(own == (unsigned)rank && size == (unsigned)ranks);
    OK(PtlGetNIDMap(ni, nids, size));
    OK(PtlGetPIDMap(ni, pids, size));
    for (int each = 0; each < ranks; each++) {
        OK(PtlGetRankId(ni, each, &id));
        CHECK(is_same_process(id, id_of(each)) && id.nid == nids[each] && id.pid == pids[each]);
    }
    GIVES(PtlGetRankId(ni, size, &id), PTL_PROCESS_INVALID);
    GIVES(PtlGetRank(sent, &own, &size), PTL_NI_INVALID);
    GIVES(PtlGetRank(ni, NULL, &size), PTL_SEGV);
    GIVES(PtlSetRank(ni, 2, 2), PTL_FAIL);

    OK(PtlSetRank(ni, 1, 2));
    OK(PtlSetNIDMap(ni, other_nids, 2));
    OK(PtlSetPIDMap(ni, other_pids, 2));
    OK(PtlGetRank(ni, &own, &size));
    CHECK(own == 1 && size == 2);
    OK(PtlGetRankId(ni, 0, &id));
    CHECK(id.nid == 70000 && id.pid == 5);
    other_pids[0] = other_pids[1] = 0;
    OK(PtlGetPIDMap(ni, other_pids, 1));
    CHECK(other_pids[0] == 5 && other_pids[1] == 0);

    OK(PtlSetRank(ni, -1, -1));
    OK(PtlSetNIDMap(ni, nids, ranks));
    OK(PtlSetPIDMap(ni, pids, ranks));
    OK(PtlGetRank(ni, &own, &size));
    CHECK(own == (unsigned)rank && size == (unsigned)ranks);
}

/* The barrier alone must be enough to tell a peer that an entry is there. */
static void catamount_calls(void)
{
    double start = dclock();

    EQUAL(cnos_launcher(), CNOS_LAUNCHER_YOD);
    EQUAL(cnos_register_ptlid(self), 0);
    EQUAL(cnos_register_ptlid(partner), -1);
    EQUAL(cnos_shmem_size(), 0);
    cnos_barrier_init(ni);
    cnos_pm_barrier(0);
    expose(0, inbox(0, PUTS), PTL_RETAIN);
    EQUAL(cnos_barrier(), 0);
    put(0, 0, 0);
    AWAIT(served, PUT_END);
    CHECK(dclock() > start);
}

static void pmi_calls(void)
{
    PMI_BOOL initialized;
    cnos_nidpid_map_t *map;
    int spawned, number;

    CHECK(PMI_Initialized(&initialized) == PMI_SUCCESS && !initialized);
    EQUAL(PMI_Get_rank(&number), PMI_ERR_INIT);
    CHECK(PMI_Init(&spawned) == PMI_SUCCESS && !spawned);
    CHECK(PMI_Initialized(&initialized) == PMI_SUCCESS && initialized);
    CHECK(PMI_Get_rank(&number) == PMI_SUCCESS && number == rank);
    CHECK(PMI_Get_size(&number) == PMI_SUCCESS && number == ranks);
    EQUAL(PMI_CNOS_Get_nidpid_map((void **)&map), PMI_SUCCESS);
    CHECK(map[rank].nid == self.nid && map[rank].pid == self.pid);
    free(map);
    EQUAL(PMI_Barrier(), PMI_SUCCESS);
    EQUAL(PMI_Finalize(), PMI_SUCCESS);
}

/* The launcher's barrier sends nothing that the registers would count. */
static void status_registers(void)
{
    static _Alignas(128) char aligned[256];
    ptl_sr_value_t before[PTL_SR_LAST];
    ptl_handle_eq_t eq;

    meet_everyone();
    for (ptl_sr_index_t index = 0; index < PTL_SR_LAST; index++)
        before[index] = status(index);
    OK(PtlEQAlloc(ni, 2, PTL_EQ_HANDLER_NONE, &eq));
    OK(PtlEQFree(eq));
    for (int alignment = 8; alignment <= 128; alignment *= 2)
        bind_md(region(aligned + alignment, 1, 0, PTL_EQ_NONE), PTL_RETAIN);
    expose(0, limited(region(aligned + 1, 100, PUTS, served), 1), PTL_RETAIN);
    OK(PtlMEUnlink(add_entry(anyone, 0, 0, PTL_RETAIN)));
    meet_everyone();
    put(1, 7, 0);
    put(0, 100, 0);
    AWAIT(served, PUT_END);
    expected_drops++;
    meet_everyone();

    const ptl_sr_value_t growth[][2] = {
        {PTL_SR_DROP_COUNT, 1},    {PTL_SR_DROP_LENGTH, 7}, {PTL_SR_RECV_COUNT, 1},
        {PTL_SR_RECV_LENGTH, 100}, {PTL_SR_SEND_COUNT, 2},  {PTL_SR_SEND_LENGTH, 107},
        {PTL_SR_PTLS_CUR, 1},      {PTL_SR_MSGS_ALLOC, 3},  {PTL_SR_MES_ALLOC, 2},
        {PTL_SR_MES_FREED, 1},     {PTL_SR_MES_CUR, 1},     {PTL_SR_MDS_ALLOC, 6},
        {PTL_SR_MDS_FREED, 0},     {PTL_SR_MDS_CUR, 6},     {PTL_SR_EQS_ALLOC, 1},
        {PTL_SR_EQS_FREED, 1},     {PTL_SR_EQS_CUR, 0},     {PTL_SR_MD_ALIGN_128, 1},
        {PTL_SR_MD_ALIGN_64, 1},   {PTL_SR_MD_ALIGN_32, 1}, {PTL_SR_MD_ALIGN_16, 1},
        {PTL_SR_MD_ALIGN_8, 1},
    };
    for (size_t i = 0; i < COUNT_OF(growth); i++)
        EQUAL(status(growth[i][0]) - before[growth[i][0]], growth[i][1]);
    CHECK(status(PTL_SR_PTLS_MAX) >= status(PTL_SR_PTLS_CUR));
    CHECK(status(PTL_SR_MES_MAX) > status(PTL_SR_MES_CUR));
    CHECK(status(PTL_SR_MDS_MAX) >= status(PTL_SR_MDS_CUR));
    CHECK(status(PTL_SR_EQS_MAX) > status(PTL_SR_EQS_CUR));
    CHECK(status(PTL_SR_MSGS_MAX) >= 1);
    meet_everyone();
    meet();
    CHECK(status(PTL_SR_MSGS_CUR) <= 1); /* the partner's next greeting may be arriving */
    CHECK(status(PTL_SR_MSGS_FREED) >= before[PTL_SR_MSGS_FREED] + 3);
}

const struct test_case job_cases[] = {
    CASE(identity),
    CASE(limits_suit_known_programs),
    CASE(handles_name_their_interface),
    CASE(names),
    CASE(debugging_aids),
    CASE(rank_helpers),
    CASE(catamount_calls),
    CASE(pmi_calls),
    CASE(status_registers),
    {0},
};
