#include "os/qk/multiboot.h"
#include "os/qk/acpi.h"
#include "os/qk/command_line.h"
#include "os/qk/memory.h"

#define SECOND_MAGIC     0x36d76289
#define HAS_COMMAND_LINE 0x04
#define HAS_MEMORY_MAP   0x40
#define USABLE_RAM       1

struct __attribute__((packed)) range {
    uint64_t start, bytes;
    uint32_t type;
};

struct first_information {
    uint32_t flags;
    uint32_t unused[3];
    uint32_t command_line;
    uint32_t also_unused[6];
    uint32_t map_bytes, map; /* each range follows a word that gives its size */
};

/* The second version's information is a header of this size, and then a list of these. */
struct tag {
    uint32_t type, bytes;
};

enum tag_type {
    TAG_END = 0,
    TAG_COMMAND_LINE = 1,
    TAG_MEMORY_MAP = 6,
    TAG_OLD_ACPI_ROOT = 14,
    TAG_NEW_ACPI_ROOT = 15,
};

struct map_tag {
    struct tag tag;
    uint32_t range_bytes, version;
};

static void add_range(const struct range *range)
{
    if (range->type == USABLE_RAM)
        memory_add(range->start, range->bytes);
}

static void read_first(const struct first_information *information)
{
    if (information->flags & HAS_COMMAND_LINE)
        command_line_keep(memory_at(information->command_line));
    for (uint32_t at = 0; (information->flags & HAS_MEMORY_MAP) && at < information->map_bytes;) {
        const uint32_t *range_bytes = memory_at(information->map + at);

        add_range((const void *)(range_bytes + 1));
        at += sizeof *range_bytes + *range_bytes;
    }
}

static void read_map(const struct map_tag *map)
{
    for (uint32_t at = sizeof *map; at < map->tag.bytes; at += map->range_bytes)
        add_range((const void *)((const char *)map + at));
}

static void read_second(const struct tag *header)
{
    for (const struct tag *tag = header + 1; tag->type != TAG_END;
         tag += round_up(tag->bytes, sizeof *tag) / sizeof *tag) {
        if (tag->type == TAG_COMMAND_LINE)
            command_line_keep((const char *)(tag + 1));
        else if (tag->type == TAG_MEMORY_MAP)
            read_map((const struct map_tag *)tag);
        else if (tag->type == TAG_OLD_ACPI_ROOT || tag->type == TAG_NEW_ACPI_ROOT)
            acpi_take_root(tag + 1);
    }
}

void multiboot_read(uint64_t information_address, uint32_t magic)
{
    if (magic == SECOND_MAGIC)
        read_second(memory_at(information_address));
    else
        read_first(memory_at(information_address));
}
