/* Writes that failed, of which yod speaks at the end in case the program did not. */
#ifndef YOD_LOSSES_H
#define YOD_LOSSES_H

#include "os/yod/call.h"

/* Messages about the first of each kind, or NULL. */
struct losses {
    char *full;    /* a file had no room, and the rank was told so */
    char *unheard; /* bytes that a rank took for written are lost, and it could not be told */
};

/* Looks at a call's result. `is_heard` says whether a rank will get it. */
void losses_note(struct losses *losses, const struct call *call, int64_t result, bool is_heard);

void losses_free(struct losses *losses);

#endif
