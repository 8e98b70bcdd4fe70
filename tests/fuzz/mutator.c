/* Changes a script an action at a time. From an empty input it makes a whole one out of seeds. */
#include <string.h>

#include "tests/fuzz/fuzz.h"

#define MOST_CHANGES 4

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t longest);

static struct script script;
static size_t count;

static void insert(const struct action *actions, size_t added)
{
    size_t place = below(count + 1);

    if (count + added > MOST_ACTIONS)
        return;
    memmove(&script.actions[place + added], &script.actions[place],
            (count - place) * sizeof *actions);
    memcpy(&script.actions[place], actions, added * sizeof *actions);
    count += added;
}

static void insert_seed(void)
{
    struct action actions[LONGEST_SEED];

    insert(actions, some_actions(actions));
}

/* libFuzzer changes a word or two, so that the fields after them stay in place. */
static void garble(struct action *action)
{
    size_t size = sizeof(uint32_t) << below(3);
    size_t start = sizeof(uint32_t) * below((sizeof *action - size) / sizeof(uint32_t) + 1);

    LLVMFuzzerMutate((uint8_t *)action + start, size, size);
}

static void change(void)
{
    struct action *action = &script.actions[below(count)], copy = *action;
    unsigned choice = below(10);

    if (choice < 4)
        garble(action);
    else if (choice < 7)
        insert_seed();
    else if (choice < 8)
        insert(&copy, 1);
    else if (choice < 9 && count > 1)
        memmove(action, action + 1, (&script.actions[--count] - action) * sizeof *action);
    else
        script.setup = some_setup();
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t longest, unsigned seed)
{
    seed_choices(seed);
    count = read_script(&script, data, size);
    if (count == 0 || below(20) == 0) {
        script.setup = some_setup();
        count = 0;
        for (unsigned seeds = 1 + below(MOST_ACTIONS / 2); seeds > 0; seeds--)
            insert_seed();
    }
    for (unsigned changes = 1 + below(MOST_CHANGES); changes > 0; changes--)
        change();
    size = sizeof script.setup + count * sizeof(struct action);
    size = size < longest ? size : longest;
    memcpy(data, &script, size);
    return size;
}
