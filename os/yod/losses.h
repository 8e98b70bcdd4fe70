/* Writes that failed, of which yod speaks at the end in case the program did not. */
#ifndef YOD_LOSSES_H
#define YOD_LOSSES_H

#include "os/yod/call.h"

/* Messages about the first of each kind, or NULL. */
struct losses {
    char *full; /* a file had no room, and the rank was told so */
    char *lost; /* bytes that a rank took for written are not, and at most its close was told */
};

void losses_note(struct losses *losses, const struct call *call, int64_t result);

void losses_free(struct losses *losses);

#endif
