/* Catamount's timer. */
#ifndef CATAMOUNT_DCLOCK_H
#define CATAMOUNT_DCLOCK_H

#ifdef __cplusplus
extern "C" {
#endif

/* Seconds since the node booted. */
double dclock(void);

/* The rate of the cycle counter. A program that uses this takes 10 ms before main to measure it. */
extern unsigned __cpu_mhz;

#ifdef __cplusplus
}
#endif

#endif
