/* A random run of calls and arrivals, each given to both the lone interface and the model. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "tests/unit/lone_ni.h"
#include "tests/unit/model/model.h"

extern struct trial {
    _Alignas(128) uint8_t memory[MODEL_MEMORY];
    unsigned seed, step;
    uint64_t random;
    bool is_cray; /* the dialect of this step's calls */
} trial;

/* How often each was seen, over all runs. */
extern unsigned trial_results[PTL_MAX_ERRNO], trial_events[PTL_EVENT_UNLINK + 1];

/* A call in this step's dialect. The two differ in the width of a pid, which in_dialect sees to. */
#define DIALECT(call)   (trial.is_cray ? call##Cray : (call))
#define CRAY_TWIN(call) extern __typeof__(call) call##Cray

#define EXPECT(real, modelled) expect_equal(#real, (uint64_t)(real), (uint64_t)(modelled))

/* choices.c */
unsigned below(unsigned limit);
bool one_in(unsigned count);
ptl_process_id_t some_peer(void);
ptl_process_id_t some_pattern(void);
ptl_process_id_t in_dialect(ptl_process_id_t id);
ptl_pt_index_t some_portal(void);
ptl_match_bits_t some_bits(void);
ptl_size_t some_length(void);
ptl_size_t some_offset(void);
ptl_handle_me_t some_entry(void);
ptl_handle_md_t some_descriptor(void);
ptl_handle_eq_t some_queue(void);
ptl_md_t some_md(void);

/* compare.c */
void compare_begin(void);
void expect_equal(const char *what, uint64_t real, uint64_t modelled);
bool expect_result(const char *call, int result, model_results faults); /* true for PTL_OK */
void expect_new_handle(ptl_handle_any_t handle);
void expect_md(const ptl_md_t *real, const ptl_md_t *modelled);
int expect_next_event(ptl_handle_eq_t queue, bool takes);
void expect_same_state(void);

/* calls.c */
void step_make_queue(void);
void step_free_queue(void);
void step_read_events(void);
void step_make_entry(void);
void step_make_descriptor(void);
void step_post(void);
void step_update(void);
void step_unlink(void);
void step_set_access(void);

/* traffic.c */
void traffic_begin(void);
void step_send(void);
void step_request_arrives(void);
void step_response_arrives(void);
void step_finish(void);
void traffic_end(void);

#endif
