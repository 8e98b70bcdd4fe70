#include "os/qk/multiboot.h"
#include "os/lib/format.h"
#include "os/qk/memory.h"
#include "os/qk/panic.h"

#include <string.h>

#define HAS_COMMAND_LINE 0x04
#define HAS_MEMORY_MAP   0x40
#define USABLE_RAM       1

struct information {
    uint32_t flags;
    uint32_t unused[3];
    uint32_t command_line;
    uint32_t also_unused[6];
    uint32_t map_bytes, map;
};

struct __attribute__((packed)) map_entry {
    uint32_t bytes_after; /* this field */
    uint64_t start, bytes;
    uint32_t type;
};

static char command_line[1024];

void multiboot_read(uint64_t information_address)
{
    const struct information *information = memory_at(information_address);

    if (information->flags & HAS_COMMAND_LINE)
        format(command_line, sizeof command_line, "%s",
               (const char *)memory_at(information->command_line));
    if (!(information->flags & HAS_MEMORY_MAP))
        panic("the boot loader gave no memory map");
    for (uint32_t offset = 0; offset < information->map_bytes;) {
        const struct map_entry *entry = memory_at(information->map + offset);

        if (entry->type == USABLE_RAM)
            memory_add(entry->start, entry->bytes);
        offset += sizeof entry->bytes_after + entry->bytes_after;
    }
}

bool command_line_has(const char *word)
{
    size_t length = strlen(word);

    for (const char *at = command_line; *at; at++)
        if ((at == command_line || at[-1] == ' ') && strncmp(at, word, length) == 0 &&
            (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}
