/* Requests in words, for yod -strace. */
#ifndef YOD_TRACE_H
#define YOD_TRACE_H

#include "os/yod/call.h"
#include "os/yod/support.h"

/* Appends a request, however malformed, as in `open("/tmp/in", O_RDONLY, 0)`. */
void trace_describe(struct buffer *text, const struct call *call);

/* Queues the request's line for standard error. A result of CALL_WAITS is shown as `?`. */
void trace_call(const struct call *call, int64_t result);

#endif
