#include "os/yod/losses.h"

#include <stdlib.h>

#include "os/yod/support.h"

/* Few look at what close returns: not gfortran, and nobody at exit. */
void losses_note(struct losses *losses, const struct call *call, int64_t result)
{
    const char *name = call->held.name;
    if (result >= 0 || !name)
        return;
    bool closes = call->request.operation == IO_CLOSE || call->request.operation == IO_FLUSH;
    const char *cause = strerror((int)-result);
    if (closes && !losses->lost)
        losses->lost = text_of("what was written to %s is lost: %s", name, cause);
    if (!losses->full && (result == -ENOSPC || result == -EDQUOT))
        losses->full = text_of("warning: the job could not write to %s: %s", name, cause);
}

void losses_free(struct losses *losses)
{
    free(losses->full);
    free(losses->lost);
}
