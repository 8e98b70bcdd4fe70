#include "os/yod/losses.h"

#include <stdlib.h>

#include "os/yod/support.h"

void losses_note(struct losses *losses, const struct call *call, int64_t result, bool is_heard)
{
    const char *name = call->held.name;
    if (result >= 0 || !name)
        return;
    if (call->request.operation == IO_FLUSH && call->request.argument[0])
        is_heard = false;
    const char *cause = strerror((int)-result);
    if (!is_heard && !losses->unheard)
        losses->unheard =
            text_of("what was written to %s is lost, too late to tell the job: %s", name, cause);
    if (is_heard && !losses->full && (result == -ENOSPC || result == -EDQUOT))
        losses->full = text_of("warning: the job could not write to %s: %s", name, cause);
}

void losses_free(struct losses *losses)
{
    free(losses->full);
    free(losses->unheard);
}
