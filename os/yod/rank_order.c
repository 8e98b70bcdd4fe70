#include "os/yod/rank_order.h"

#include <stdlib.h>
#include <strings.h>

#include "os/yod/text_file.h"
#include "os/yod/values.h"

#define DEFAULT_FILE   "MPICH_RANK_ORDER"
#define MOST_MEBIBYTES 64
#define SEPARATORS     ",; \t"

static bool parse_method(const char *word, enum rank_method *method)
{
    static const char *const names[] = {"wrap", "smp", "folded", "custom"};
    for (*method = 0; *method < COUNT_OF(names); ++*method)
        if (strcasecmp(word, names[*method]) == 0 || (*word == '0' + (int)*method && !word[1]))
            return true;
    return false;
}

static char *parse_range(const char *word, struct rank_range *range)
{
    char *first_word = text_of("%s", word), *last_word = first_word;
    uint64_t first = 0, last = 0;
    strsep(&last_word, "-");
    bool is_valid = parse_whole(first_word, INT32_MAX, &first) &&
                    parse_whole(last_word ?: first_word, INT32_MAX, &last);
    free(first_word);
    *range = (struct rank_range){(uint32_t)first, (uint32_t)last};
    return is_valid ? NULL : text_of("'%.40s' is not a rank, or a range such as 0-3", word);
}

static char *read_ranges(struct rank_order *order)
{
    struct text_file file;
    struct buffer ranges = {0};
    char *complaint = text_file_read(&file, order->path, MOST_MEBIBYTES);
    for (char *line; !complaint && (line = text_file_line(&file));) {
        line[strcspn(line, "#")] = '\0';
        for (const char *word; !complaint && (word = strsep(&line, SEPARATORS));) {
            struct rank_range range;
            if (*word && !(complaint = text_file_blame(&file, parse_range(word, &range))))
                buffer_append(&ranges, &range, sizeof range);
        }
    }
    buffer_free(&file.text);
    order->ranges = (struct rank_range *)ranges.bytes;
    order->range_count = ranges.length / sizeof *order->ranges;
    return complaint;
}

char *rank_order_read(struct rank_order *order, const char *method, const char *path)
{
    *order = (struct rank_order){ORDER_SMP, .path = path && *path ? path : DEFAULT_FILE};
    if (method && *method && !parse_method(method, &order->method))
        return text_of("MPICH_RANK_REORDER_METHOD must be 0 (wrap), 1 (SMP), 2 (folded) or "
                       "3 (custom), not '%s'",
                       method);
    return order->method == ORDER_CUSTOM ? read_ranges(order) : NULL;
}

static char *list_unseen(const struct rank_order *order, uint32_t ranks, uint32_t *list, bool *seen)
{
    for (const struct rank_range *range = order->ranges; range < order->ranges + order->range_count;
         range++) {
        for (uint32_t rank = range->first;; rank += rank < range->last ? 1 : -1) {
            if (rank >= ranks)
                return text_of("%s lists rank %u, and the job's last is %u", order->path, rank,
                               ranks - 1);
            if (seen[rank])
                return text_of("%s lists rank %u twice", order->path, rank);
            seen[rank] = true;
            *list++ = rank;
            if (rank == range->last)
                break;
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (!seen[rank])
            return text_of("%s does not list rank %u", order->path, rank);
    return NULL;
}

char *rank_order_list(const struct rank_order *order, uint32_t ranks, uint32_t *list)
{
    bool *seen = allocate(ranks, sizeof *seen);
    char *complaint = list_unseen(order, ranks, list, seen);
    free(seen);
    return complaint;
}
