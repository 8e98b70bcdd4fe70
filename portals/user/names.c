/* The names of results and events. */
#include "portals/user/library.h"

#define NAMED(constant) [constant] = #constant

const char *ptl_err_str[PTL_MAX_ERRNO] = {
    NAMED(PTL_OK),
    NAMED(PTL_AC_INDEX_INVALID),
    NAMED(PTL_EQ_DROPPED),
    NAMED(PTL_EQ_EMPTY),
    NAMED(PTL_EQ_INVALID),
    NAMED(PTL_FAIL),
    NAMED(PTL_HANDLE_INVALID),
    NAMED(PTL_IFACE_INVALID),
    NAMED(PTL_MD_ILLEGAL),
    NAMED(PTL_MD_INVALID),
    NAMED(PTL_MD_IN_USE),
    NAMED(PTL_MD_NO_UPDATE),
    NAMED(PTL_ME_INVALID),
    NAMED(PTL_ME_IN_USE),
    NAMED(PTL_ME_LIST_TOO_LONG),
    NAMED(PTL_NI_INVALID),
    NAMED(PTL_NO_INIT),
    NAMED(PTL_NO_SPACE),
    NAMED(PTL_PID_INVALID),
    NAMED(PTL_PROCESS_INVALID),
    NAMED(PTL_PT_FULL),
    NAMED(PTL_PT_INDEX_INVALID),
    NAMED(PTL_SEGV),
    NAMED(PTL_SR_INDEX_INVALID),
    NAMED(PTL_UNKNOWN_ERROR),
    NAMED(PTL_NAL_FAILED),
    NAMED(PTL_IFACE_DUP),
    NAMED(PTL_VAL_FAILED),
    NAMED(PTL_NOT_IMPLEMENTED),
    NAMED(PTL_NO_ACK),
    NAMED(PTL_EQ_IN_USE),
    NAMED(PTL_PID_IN_USE),
    NAMED(PTL_INV_EQ_SIZE),
    NAMED(PTL_AGAIN),
};

const char *ptl_event_str[] = {
    NAMED(PTL_EVENT_GET_START),     NAMED(PTL_EVENT_GET_END),      NAMED(PTL_EVENT_PUT_START),
    NAMED(PTL_EVENT_PUT_END),       NAMED(PTL_EVENT_GETPUT_START), NAMED(PTL_EVENT_GETPUT_END),
    NAMED(PTL_EVENT_REPLY_START),   NAMED(PTL_EVENT_REPLY_END),    NAMED(PTL_EVENT_SEND_START),
    NAMED(PTL_EVENT_SEND_END),      NAMED(PTL_EVENT_ACK),          NAMED(PTL_EVENT_UNLINK),
    NAMED(PTL_EVENT_CGETPUT_START), NAMED(PTL_EVENT_CGETPUT_END),  NAMED(PTL_EVENT_GETADD_END),
};

const char *PtlErrorStr(unsigned code)
{
    return ptl_err_str[code < PTL_MAX_ERRNO ? code : PTL_UNKNOWN_ERROR];
}

const char *PtlEventKindStr(ptl_event_kind_t kind)
{
    return (unsigned)kind <= PTL_EVENT_GETADD_END ? ptl_event_str[kind] : "PTL_EVENT_UNKNOWN";
}

const char *PtlNIFailStr(ptl_handle_ni_t ni, ptl_ni_fail_t failure)
{
    (void)ni;
    return failure == PTL_NI_OK ? "PTL_NI_OK" : "PTL_NI_FAIL";
}
