/* Catamount's own types. */
#ifndef CATAMOUNT_TYPES_H
#define CATAMOUNT_TYPES_H

typedef int rank_t;

#endif
