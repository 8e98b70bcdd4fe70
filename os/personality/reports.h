/* What the rank's /proc and /sys say, in Linux's formats. */
#ifndef PERSONALITY_REPORTS_H
#define PERSONALITY_REPORTS_H

#include <stddef.h>

/* `length` counts on beyond `room`, so a first pass with none tells how much is needed. */
struct text {
    char *bytes;
    size_t room, length;
};

typedef void report(struct text *text);

report report_interrupts, report_cores, report_processors, report_memory, report_uptime,
    report_arguments, report_mappings, report_sizes, report_status;

#endif
