#include "os/qk/command_line.h"
#include "os/lib/format.h"

#include <string.h>

static char command_line[1024];

void command_line_keep(const char *text)
{
    format(command_line, sizeof command_line, "%s", text);
}

static bool ends_word(char character)
{
    return character == ' ' || character == '\0';
}

/* What follows the first word that is `name`, or that begins with it and an equals sign. */
static const char *after(const char *name)
{
    size_t length = strlen(name);

    for (const char *at = command_line; *at; at++)
        if ((at == command_line || at[-1] == ' ') && strncmp(at, name, length) == 0 &&
            (ends_word(at[length]) || at[length] == '='))
            return at + length;
    return NULL;
}

bool command_line_has(const char *word)
{
    return after(word) != NULL;
}

const char *command_line_value(const char *name)
{
    const char *rest = after(name);

    return rest && *rest == '=' && !ends_word(rest[1]) ? rest + 1 : NULL;
}

unsigned command_line_number(const char *name)
{
    unsigned number = 0;

    for (const char *at = command_line_value(name); at && *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (*at - '0');
    return number;
}
