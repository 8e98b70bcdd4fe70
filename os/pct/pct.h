/* The parts of the PCT. */
#ifndef PCT_PCT_H
#define PCT_PCT_H

#include "os/lib/runtime.h"
#include "os/load/agent.h"

/* main.c */
__attribute__((format(printf, 1, 2))) void print(const char *pattern, ...);

/* memory.c: the node's free memory, in large pages. A job takes all that it needs of it. */
void memory_free_all(void);
void memory_note_untouched(struct qk_pages pages); /* so that it need not be cleared */
uint64_t memory_node_bytes(void);                  /* free or not */
uint64_t memory_largest_share(uint32_t ways);      /* the most that can be taken that many times */
struct qk_region memory_take(uint64_t bytes);      /* empty if no piece is large enough */

/* The same for ranks of so many cores each, from the first, out of the memory that is near each. */
uint64_t memory_largest_near_share(uint32_t first_core, uint32_t ranks, uint32_t depth);
struct qk_region memory_take_near(uint32_t core, uint64_t bytes);

void *memory_view(uint64_t physical);
uint64_t memory_physical(const void *view);

/* layout.c. Takes the job's memory, and fills in a spec for each of its ranks here. */
struct agent_refusal lay_out(const struct agent_job *job, struct qk_region image,
                             struct qk_process_spec specs[QK_MAX_CORES]);
struct agent_refusal too_little_memory(uint64_t needed);

/* ranks.c */
extern const struct agent_kernel ranks_kernel;
int ranks_listen(ptl_handle_ni_t ni, ptl_handle_eq_t *queue);
void ranks_handle_notice(const ptl_event_t *event);
void ranks_tidy_up(void); /* after a job; this comes last, so that yod does not wait for it */

/* scratch.c: the node's /tmp. A rank is known by its place among the node's. */
int scratch_listen(ptl_handle_ni_t ni, ptl_handle_eq_t *queue);
uint64_t scratch_wanted(const struct job_image *job);
bool scratch_prepare(const struct job_image *job, uint32_t ranks); /* false without the memory */
void scratch_handle(const ptl_event_t *event);
void scratch_end_rank(uint32_t place);
void scratch_end(void);

#endif
