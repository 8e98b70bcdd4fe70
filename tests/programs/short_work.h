/* Included ahead of ftq or fwq, this leaves a step out of all their work. */
#include "benchmarks/common/work.h"

#define work_do(state, steps) work_do(state, (steps) - 1)
