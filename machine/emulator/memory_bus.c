/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#include "memory_bus.h"

static struct bus_use *use_in(struct memory_bus *bus, int core, int64_t span)
{
    return &bus->uses[core][(uint64_t)span % (sizeof bus->uses[0] / sizeof bus->uses[0][0])];
}

int64_t memory_bus_transfer(struct memory_bus *bus, int core, int64_t now)
{
    const int64_t span = now / bus->span_ps;
    int64_t rivals_ps = 0;

    for (int other = 0; other < bus->cores; other++) {
        const struct bus_use *use = use_in(bus, other, span - 1);

        if (other != core && use->span == span - 1)
            rivals_ps += use->busy_ps < bus->span_ps ? use->busy_ps : bus->span_ps;
    }
    const int64_t duration = bus->line_ps + rivals_ps / (bus->span_ps / bus->line_ps);
    struct bus_use *own = use_in(bus, core, span);

    *own = (struct bus_use){span, duration + (own->span == span ? own->busy_ps : 0)};
    return duration;
}
