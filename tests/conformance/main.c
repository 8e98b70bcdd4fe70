/*
 * usage: conformance [--far] [CASE | -CASE]...
 *
 * Runs the cases that are named, or else all but those with a minus. Each rank prints "ok CASE" for
 * each. A rank's partner is its neighbour, or with --far the rank that is half the job away.
 */
#include "suite.h"

#include <stdio.h>

static const struct test_case *const lists[] = {
    job_cases,       argument_cases,      event_cases,    matching_cases, region_cases,
    unlinking_cases, update_cases,        queue_cases,    swap_cases,     traffic_cases,
    cray_cases,      other_dialect_cases, lifetime_cases,
};

static _Noreturn void refuse(const char *complaint, const char *word)
{
    (void)fprintf(stderr, "conformance: %s%s\n", complaint, word);
    exit(EXIT_FAILURE);
}

static bool is_case(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct test_case *test = lists[i]; test->name; test++)
            if (strcmp(test->name, name) == 0)
                return true;
    return false;
}

static bool is_chosen(const char *name, char **words)
{
    bool by_default = true;

    for (; *words; words++) {
        bool is_minus = **words == '-';

        if (!is_case(*words + is_minus))
            refuse("there is no case ", *words + is_minus);
        if (strcmp(*words + is_minus, name) == 0)
            return !is_minus;
        by_default &= is_minus;
    }
    return by_default;
}

int main(int argc, char **argv)
{
    bool is_far = argc > 1 && strcmp(argv[1], "--far") == 0;

    rank = cnos_get_rank();
    ranks = cnos_get_size();
    if (ranks < 2 || ranks % 2 != 0)
        refuse("start an even number of ranks", "");
    partner_rank = is_far ? (rank + ranks / 2) % ranks : rank ^ 1;
    make_bytes();
    before_init();
    open_interface(PTL_PID_ANY);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct test_case *test = lists[i]; test->name; test++) {
            if (!is_chosen(test->name, argv + 1 + is_far))
                continue;
            current_case = test->name;
            test->run();
            finish_case();
            printf("ok %s\n", test->name);
        }
    }
    meet_everyone();
    PtlFini();
    return EXIT_SUCCESS;
}
