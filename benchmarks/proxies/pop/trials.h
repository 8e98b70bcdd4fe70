/* Steps of the ocean whose results are known. */
#ifndef POP_TRIALS_H
#define POP_TRIALS_H

#include "ocean.h"

/* Leaves the state to be set anew. Collective. */
void run_trials(struct ocean *ocean);

#endif
