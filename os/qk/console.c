/* The first serial port, a 16550, written by polling. */
#include "os/qk/console.h"
#include "os/lib/format.h"
#include "os/qk/spinlock.h"

#include <string.h>

#define COM1 0x3f8

enum {
    DATA = COM1,
    INTERRUPT_ENABLE,
    FIFO_CONTROL,
    LINE_CONTROL,
    LINE_STATUS = COM1 + 5,
    DIVISOR_LOW = DATA, /* these two while LINE_DIVISOR_ACCESS is set */
    DIVISOR_HIGH = INTERRUPT_ENABLE,
};

#define LINE_8N1            0x03
#define LINE_DIVISOR_ACCESS 0x80
#define FIFO_ON_AND_EMPTIED 0x07
#define STATUS_HAS_ROOM     0x20
#define DIVISOR_115200      1

static struct spinlock console_lock;

void console_start(void)
{
    port_write8(INTERRUPT_ENABLE, 0);
    port_write8(LINE_CONTROL, LINE_DIVISOR_ACCESS);
    port_write8(DIVISOR_LOW, DIVISOR_115200);
    port_write8(DIVISOR_HIGH, 0);
    port_write8(LINE_CONTROL, LINE_8N1);
    port_write8(FIFO_CONTROL, FIFO_ON_AND_EMPTIED);
}

static void put(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        while (!(port_read8(LINE_STATUS) & STATUS_HAS_ROOM))
            relax();
        port_write8(DATA, text[i]);
    }
}

void console_line(const char *speaker, const char *text, size_t length)
{
    lock(&console_lock);
    put(speaker, strlen(speaker));
    put(": ", 2);
    put(text, length);
    put("\r\n", 2);
    unlock(&console_lock);
}

void console_seize(void)
{
    unlock(&console_lock);
}

void print(const char *pattern, ...)
{
    char text[CONSOLE_LINE_BYTES];
    va_list arguments;

    va_start(arguments, pattern);
    size_t length = format_list(text, sizeof text, pattern, arguments);
    va_end(arguments);
    console_line("qk", text, length);
}
