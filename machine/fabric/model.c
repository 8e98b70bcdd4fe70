#include "machine/fabric/model.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define AT(member) offsetof(struct model, member)
#define ANY        UINT64_MAX
#define MUCH       1000000000

static const struct parameter {
    const char *name;
    size_t offset;
    uint64_t least, most;
} parameters[] = {
    {"seed", AT(seed), 0, ANY},
    {"stall_seconds", AT(stall_seconds), 1, MUCH},
    {"torus_x", AT(extent[0]), 1, 1024},
    {"torus_y", AT(extent[1]), 1, 1024},
    {"torus_z", AT(extent[2]), 1, 1024},
    {"wrap_x", AT(wraps[0]), 0, 1},
    {"wrap_y", AT(wraps[1]), 0, 1},
    {"wrap_z", AT(wraps[2]), 0, 1},
    {"hop_ns", AT(hop_ns), 0, MUCH},
    {"link_mb_per_s", AT(link_mb_per_s), 1, MUCH},
    {"service_ns", AT(service_ns), 1, MUCH},
    {"service_mb_per_s", AT(service_mb_per_s), 1, MUCH},
    {"doorbell_ns", AT(costs.doorbell), 1, MUCH},
    {"command_ns", AT(costs.command), 0, MUCH},
    {"send_ns", AT(costs.send), 0, MUCH},
    {"receive_ns", AT(costs.receive), 0, MUCH},
    {"entry_ns", AT(costs.entry), 0, MUCH},
    {"injection_ns", AT(injection_ns), 1, MUCH},
    {"injection_mb_per_s", AT(injection_mb_per_s), 1, MUCH},
    {"fault_drop", AT(faults.per_million[FAULT_DROP]), 0, MILLION},
    {"fault_corrupt", AT(faults.per_million[FAULT_CORRUPT]), 0, MILLION},
    {"fault_duplicate", AT(faults.per_million[FAULT_DUPLICATE]), 0, MILLION},
    {"fault_seed", AT(faults.lot), 0, ANY},
    {"fault_pools", AT(limits.pool), 0, MUCH},
    {"fault_timeout_ns", AT(limits.timeout_ns), 0, MUCH},
};

#define PARAMETERS_END (parameters + sizeof parameters / sizeof *parameters)

static void check(const struct parameter *parameter, uint64_t value)
{
    if (value < parameter->least || value > parameter->most)
        errx(EXIT_FAILURE, "%s must be set to between %lu and %lu", parameter->name,
             parameter->least, parameter->most);
}

void model_set(struct model *model, const char *setting)
{
    size_t length = strcspn(setting, "=");
    const char *digits = setting + length + (setting[length] == '=');
    char *end;

    errno = 0;
    uint64_t value = strtoull(digits, &end, 10);
    if (errno || end == digits || *end || *digits == '-')
        errx(EXIT_FAILURE, "%s is not NAME=INTEGER", setting);
    for (const struct parameter *parameter = parameters; parameter < PARAMETERS_END; parameter++) {
        if (strlen(parameter->name) == length && memcmp(parameter->name, setting, length) == 0) {
            check(parameter, value);
            *(uint64_t *)((char *)model + parameter->offset) = value;
            return;
        }
    }
    errx(EXIT_FAILURE, "there is no parameter %.*s", (int)length, setting);
}

void model_check(const struct model *model)
{
    for (const struct parameter *parameter = parameters; parameter < PARAMETERS_END; parameter++)
        check(parameter, *(const uint64_t *)((const char *)model + parameter->offset));
}
