/* <string.h> and <wchar.h>. The library chooses these by the processor, so they test its state. */
#include "show.h"

#include <libgen.h>
#include <signal.h>
#include <wchar.h>

#define ALIGNMENTS 33

static const size_t lengths[] = {0,  1,  2,  3,  7,   8,   15,  16,  17,   31,   32,
                                 33, 63, 64, 65, 127, 128, 255, 257, 1000, 4095, 9000};

/* Its last byte is followed by a page that faults. */
static char *end_of_pages(long pages)
{
    char *end = map_pages(pages + 1) + pages * PAGE;

    mprotect(end, PAGE, PROT_NONE);
    return end;
}

static void fill(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        text[i] = (char)('a' + i * 7 % 23);
    text[length] = '\0';
}

static long place_in(const char *text, const char *found)
{
    return found ? found - text : -1;
}

static uint64_t search(uint64_t sum, const char *text, size_t length)
{
    const long found[] = {
        (long)strlen(text),
        (long)strnlen(text, 100),
        place_in(text, strchr(text, 'w')),
        place_in(text, strrchr(text, 'b')),
        place_in(text, strchrnul(text, 'z')),
        place_in(text, memchr(text, 'q', length)),
        place_in(text, memrchr(text, 'a', length)),
        place_in(text, strstr(text, "ahov")),
        place_in(text, strcasestr(text, "MTD")),
        place_in(text, memmem(text, length, "qa", 2)),
        place_in(text, strpbrk(text, "ezk")),
        (long)strspn(text, "ahovfmt"),
        (long)strcspn(text, "sr"),
    };

    return digest(sum, found, sizeof found);
}

static uint64_t copy(uint64_t sum, char *to, const char *from, size_t length)
{
    sum = digest(sum, memset(to, '-', length + 1), length + 1);
    sum = digest(sum, strncpy(to, from, length / 2), length + 1);
    sum = digest(sum, stpcpy(to, from) - length, length + 1);
    to[length / 2] = '\0';
    sum = digest(sum, strncat(to, from, length / 3), length + 1);
    sum = digest(sum, memcpy(to, from, length + 1), length + 1);
    to[length - length / 4] ^= 'a' - 'A';
    const int orders[] = {sign_of(strcmp(to, from)), sign_of(memcmp(from, to, length)),
                          sign_of(strncmp(to, from, length / 2)),
                          length < 4 ? 0 : sign_of(strcasecmp(to, from))};

    memmove(to + length / 5, to, length / 2);
    memmove(to, to + length / 7, length / 2);
    return digest(digest(sum, to, length), orders, sizeof orders);
}

static void every_length_and_alignment(void)
{
    char *from = end_of_pages(3), *to = end_of_pages(3);

    for (size_t i = 0; i < COUNT(lengths); i++) {
        uint64_t searched = 0, copied = 0;

        for (size_t gap = 1; gap <= ALIGNMENTS; gap++) {
            char *text = from - gap - lengths[i];

            fill(text, lengths[i]);
            searched = search(searched, text, lengths[i]);
            copied = copy(copied, to - 1 - lengths[i] - gap / 3, text, lengths[i]);
        }
        printf("length %zu: searched %016lx, copied %016lx\n", lengths[i], searched, copied);
    }
}

/* Large enough for the stores that go round the cache. */
static void long_copies(void)
{
    const size_t length = 20 * MEGABYTE;
    char *from = memset(map_pages(length / PAGE), 'x', length), *to = map_pages(length / PAGE);

    from[length - 1] = '\0';
    NUMBER(strlen(memcpy(to + 3, from + 3, length - 3)));
    NUMBER(strlen(memmove(to, to + 3, length - 3)));
}

static void words(void)
{
    char list[] = "alpha,,beta;gamma", again[] = "alpha,,beta;gamma", path[] = "/usr/lib/";
    char *rest = again, buffer[32] = "";

    for (char *word = strtok(list, ",;"); word; word = strtok(NULL, ",;"))
        TEXT(word);
    while (rest)
        TEXT(strsep(&rest, ",;"));
    TEXT(basename(strdupa(path)));
    TEXT(dirname(path));
    TEXT(strndupa("catamount", 3));
    NUMBER(place_in(buffer, memccpy(buffer, "key=value", '=', sizeof buffer)));
    NUMBER(sign_of(strverscmp("core.9", "core.10")));
    NUMBER(ffsll(1LL << 40));
}

static void wide_words(void)
{
    wchar_t text[64] = L"quintessential";

    NUMBER(wcslen(wcsncat(text, L" k\u00e9rnel", 8)));
    NUMBER(wcschr(text, L'\u00e9') - text);
    NUMBER(wcsrchr(text, L'n') - text);
    NUMBER(wcsstr(text, L"ess") - text);
    NUMBER(sign_of(wcscmp(text, L"quintet")));
    NUMBER(sign_of(wmemcmp(wmemset(text, L'z', 5), L"zzzzze", 6)));
}

static void messages(void)
{
    for (int number = 0; number <= EHWPOISON + 1; number++)
        TEXT(strerror(number));
    for (int number = 0; number <= SIGRTMIN + 1; number++)
        TEXT(strsignal(number));
}

int main(void)
{
    every_length_and_alignment();
    long_copies();
    words();
    wide_words();
    messages();
    return 0;
}
