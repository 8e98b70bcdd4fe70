#include "os/yod/environment.h"

#include <argz.h>
#include <envz.h>
#include <stdlib.h>
#include <string.h>

#include "os/include/job.h"
#include "os/yod/support.h"

struct setting {
    const char *name;
    const char *value;
};

/* The network stack, which is the same on every kernel. */
static const struct setting common[] = {
    {"MPIR_CVAR_CH4_NETMOD", "ofi"},
    {"MPIR_CVAR_CH4_OFI_ENABLE_INJECT", "0"}, /* no send is complete until it has left */
    {"MPIR_CVAR_CH4_OFI_NUM_AM_BUFFERS", "4"},
    {"MPIR_CVAR_CH4_OFI_MULTIRECV_BUFFER_SIZE", "131072"},
    {"ROMIO_FSTYPE_FORCE", "ufs:"},
    {NULL, NULL},
};

/* On CNW and on cnl, no memory or time is taken just in case. */
static const struct setting lean[] = {
    {"MPIR_CVAR_SHM_SYMHEAP_RETRY", "0"},
    {"HWLOC_SYNTHETIC", "core:1 pu:1"},
    {"ROMIO_HINTS", ROMIO_HINTS_PATH},
    {"MALLOC_ARENA_MAX", "1"},
    {NULL, NULL},
};

/* Linux gives a huge page only if the mapping covers all of it at the first touch. */
static const struct setting heap_on_huge_pages[] = {
    {"GLIBC_TUNABLES",
     "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.top_pad=0x4000000"},
    {NULL, NULL},
};

/* The papers' set-up: every message goes through Portals. */
static const struct setting portals_only[] = {
    {"MPIR_CVAR_NOLOCAL", "1"},
    {"MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_NUM_CELLS", "2"},
    {"MPIR_CVAR_CH4_CMA_ENABLE", "0"},
    {NULL, NULL},
};

/* Within a node, messages go through shared memory, or by a single copy if MPICH so chooses. */
static const struct setting sharing[] = {
    {"MPIR_CVAR_CH4_CMA_ENABLE", "1"},
    {NULL, NULL},
};

static void check(error_t error)
{
    if (error)
        give_up("cannot build the job's environment: %s", strerror(error));
}

void environment_impose(struct environment *environment, const char *name, const char *value)
{
    if (value)
        check(envz_add(&environment->strings, &environment->length, name, value));
    else
        envz_remove(&environment->strings, &environment->length, name);
}

void environment_suggest(struct environment *environment, const char *name, const char *value)
{
    if (!envz_entry(environment->strings, environment->length, name))
        environment_impose(environment, name, value);
}

static void suggest_all(struct environment *environment, const struct setting *settings)
{
    for (; settings->name; settings++)
        environment_suggest(environment, settings->name, settings->value);
}

static void impose_number(struct environment *environment, const char *name, uint32_t number)
{
    char *value = text_of("%u", number);
    environment_impose(environment, name, value);
    free(value);
}

/* What another launcher told yod, what marks a service process, and what is for the emulator. */
static bool is_withheld(const char *variable)
{
    return starts_with(variable, "PMI_") || starts_with(variable, "PTL_MY_RID=") ||
           starts_with(variable, "CNW_FABRIC=") || starts_with(variable, "CNW_PROFILE=");
}

static void impose_setting(struct environment *environment, const char *setting)
{
    char *name = text_of("%s", setting), *value = name;
    strsep(&value, "=");
    environment_impose(environment, name, value);
    free(name);
}

struct environment environment_for_part(const struct options *options, const struct part *part,
                                        char *const *inherited)
{
    struct environment environment = {0};
    for (; *inherited; inherited++)
        if (!is_withheld(*inherited))
            check(argz_add(&environment.strings, &environment.length, *inherited));
    for (uint32_t i = 0; i < part->setting_count; i++)
        if (!is_withheld(part->settings[i]))
            impose_setting(&environment, part->settings[i]);
    suggest_all(&environment, common);
    bool is_tuned = options->target == TARGET_CNL_TUNED;
    suggest_all(&environment, is_tuned ? heap_on_huge_pages : lean);
    suggest_all(&environment, is_tuned || options->pool_bytes ? sharing : portals_only);
    if (part->depth > 1) /* or Linux would place the threads its own way, and might move them */
        environment_suggest(&environment, "OMP_PROC_BIND", "close");
    impose_number(&environment, "PMI_FD", JOB_PMI_FD);
    return environment;
}

const char *environment_get(const struct environment *environment, const char *name)
{
    return envz_get(environment->strings, environment->length, name);
}

bool environment_hides_nodes(const struct environment *environment)
{
    return strcmp(environment_get(environment, "MPIR_CVAR_NOLOCAL") ?: "0", "1") == 0;
}

/* Whether a rank can get a message that the NIC knows nothing of, from a rank or a thread. */
static bool shares_memory(const struct environment *environment, const struct part *part)
{
    return part->depth > 1 || (part->ranks_per_node > 1 && !environment_hides_nodes(environment));
}

void environment_finish(struct environment *environment, const struct options *options,
                        const struct part *part, uint32_t ranks, bool oversubscribed)
{
    impose_number(environment, "PMI_SIZE", ranks);
    if (options->exact_clock)
        environment_suggest(environment, "CNW_REST",
                            shares_memory(environment, part) ? "exact-shared" : "exact");
    else if (oversubscribed)
        environment_suggest(environment, "CNW_REST", "1");
}

struct environment environment_copy(const struct environment *environment)
{
    struct environment copy = {0};
    check(argz_append(&copy.strings, &copy.length, environment->strings, environment->length));
    return copy;
}

char **environment_vector(const struct environment *environment)
{
    size_t count = argz_count(environment->strings, environment->length);
    char **vector = allocate(count + 1, sizeof *vector);
    argz_extract(environment->strings, environment->length, vector);
    return vector;
}
