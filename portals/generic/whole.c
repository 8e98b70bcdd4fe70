/*
 * Generic mode and the core as one unit, which is how both kernels build them: the compiler can
 * then lay out a message's whole path, and the Linux module has no other way to get that.
 */
// NOLINTBEGIN(bugprone-suspicious-include)
#include "portals/core/buffer.c"
#include "portals/core/descriptor.c"
#include "portals/core/entry.c"
#include "portals/core/match.c"
#include "portals/core/ni.c"
#include "portals/core/queue.c"
#include "portals/core/segment.c"
#include "portals/core/transfer.c"
#include "portals/generic/control.c"
#include "portals/generic/local.c"
#include "portals/generic/receive.c"
#include "portals/generic/submit.c"
// NOLINTEND(bugprone-suspicious-include)
