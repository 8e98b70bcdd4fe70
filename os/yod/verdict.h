/* How a job ended: yod's exit status, and the one line that says why. */
#ifndef YOD_VERDICT_H
#define YOD_VERDICT_H

#include <p3/system.h>
#include <stdbool.h>

#include "os/include/load.h"
#include "os/yod/output.h"
#include "os/yod/support.h"

/* Success when zeroed. The first failure decides; what follows is taken for its consequence. */
struct verdict {
    bool decided;
    int status;
    char *reason;      /* or NULL, if the status says it all */
    bool show_console; /* the console of `nid` has more to say */
    uint32_t nid;
};

/* Takes over `reason`, which may be NULL. Returns whether this was the first failure. */
bool verdict_fail(struct verdict *verdict, int status, char *reason);

void verdict_rank_failed(struct verdict *verdict, const struct load_rank_end *end, bool alone);
void verdict_refused(struct verdict *verdict, uint32_t nid, const struct load_message *refusal);
void verdict_lost(struct verdict *verdict, int status, uint32_t nid, enum nic_loss loss);
void verdict_silent(struct verdict *verdict, int status, uint32_t nid, const char *task);
void verdict_interrupted(struct verdict *verdict, int signal);
void verdict_output_failed(struct verdict *verdict, const struct output *output);

#endif
