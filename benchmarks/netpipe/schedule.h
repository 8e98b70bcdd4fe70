/*
 * NetPIPE's sizes: the powers of two and the midpoints between them, each with a neighbour a few
 * bytes to either side, which shows up any step that alignment or a protocol's limit makes.
 */
#ifndef NETPIPE_SCHEDULE_H
#define NETPIPE_SCHEDULE_H

/* The least size above `bytes`. A size has neighbours if it is over four times `perturbation`. */
long schedule_next(long bytes, long perturbation);

#endif
