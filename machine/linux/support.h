/* What the node's three programs share. Their standard error is the console. */
#ifndef MACHINE_LINUX_SUPPORT_H
#define MACHINE_LINUX_SUPPORT_H

#include <poll.h>
#include <portals3.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(n)  __attribute__((format(printf, n, (n) + 1)))

#define HOUSEKEEPING_CORE 0
#define NS_PER_SECOND     1000000000

/* Returns `result` unless it is negative. Then the program ends, saying what it could not do. */
long must(long result, const char *action, ...) PRINTF_LIKE(2);

/* The same for a Portals result. */
void must_portals(int result, const char *action);

/* Zeroed memory, or the end of the program. */
void *allocate(size_t count, size_t size);

/* A small file's text without its last newline, good until the next call. Empty if unreadable. */
const char *read_setting(const char *path);
void write_setting(const char *path, const char *value);

struct decimal {
    char text[sizeof "18446744073709551615"];
};

struct decimal decimal(uint64_t number);

void load_module(const char *path, const char *settings);
void bind_to_cores(unsigned first, unsigned count);
uint64_t monotonic_ns(void);

ptl_handle_ni_t open_portals(void);

/* Returns false if the queue is empty. */
bool take_event(ptl_handle_eq_t eq, ptl_event_t *event);

/* Sleeps until Portals has an event or a descriptor is ready. Fills in the first entry itself. */
void await_events(ptl_handle_ni_t ni, struct pollfd *watches, size_t count);

#endif
