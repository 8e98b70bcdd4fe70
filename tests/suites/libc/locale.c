/* Locales, character sets and time zones, whose files and modules the library loads as it goes. */
#include "show.h"

#include <ctype.h>
#include <iconv.h>
#include <langinfo.h>
#include <locale.h>
#include <monetary.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

#define JULY_2008 1215000000

static int collate(const void *first, const void *second)
{
    return strcoll(*(const char *const *)first, *(const char *const *)second);
}

static void numbers_and_dates(void)
{
    const time_t moment = JULY_2008;
    char text[128];

    printf("%'d %'.2f %g\n", 1234567, 9876.5, strtod("1,5", NULL));
    NUMBER(strfmon(text, sizeof text, "%n %i", 1234.56, -0.5));
    TEXT(text);
    NUMBER(strftime(text, sizeof text, "%c | %x | %A %B", gmtime(&moment)));
    TEXT(text);
    TEXT(localeconv()->currency_symbol);
    TEXT(nl_langinfo(YESEXPR));
    for (int month = 0; month < 12; month++)
        TEXT(nl_langinfo(MON_1 + month));
}

static void characters(void)
{
    const char *words[] = {"Zebra", "apple", "\xc4pfel", "Birne", "_x", "10", "9"};
    char bytes[16];
    uint64_t sum = 0;

    TEXT(nl_langinfo(CODESET));
    NUMBER(MB_CUR_MAX);
    NUMBER(mbstowcs(NULL, "gr\xc3\xbc\xc3\x9f", 0));
    NUMBER(wcrtomb(bytes, L'\u20ac', &(mbstate_t){0}));
    NUMBER(toupper(0xe4));
    for (wint_t letter = 0; letter < 0x3100; letter++) {
        const int facts[] = {iswalpha(letter) != 0, towupper(letter), wcwidth(letter)};

        sum = digest(sum, facts, sizeof facts);
    }
    NUMBER(sum);
    qsort(words, COUNT(words), sizeof *words, collate);
    for (size_t i = 0; i < COUNT(words); i++)
        TEXT(words[i]);
    TEXT(strerror(ENOENT));
}

static void convert_to(const char *set)
{
    char text[] = "Gr\xc3\xbc\xc3\x9f"
                  "e, 5 \xe2\x82\xac",
         converted[64];
    char *from = text, *to = converted;
    size_t left = strlen(text), room = sizeof converted;
    iconv_t converter = iconv_open(set, "UTF-8");

    FACT(converter != (iconv_t)-1);
    NUMBER(iconv(converter, &from, &left, &to, &room));
    printf("%s:", set);
    for (const char *next = converted; next < to; next++)
        printf(" %02hhx", *next);
    printf("\n");
    iconv_close(converter);
}

static void tell_time_in(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
    for (time_t moment = JULY_2008; moment > 0; moment -= 520 * 1000 * 1000) {
        struct tm *parts = localtime(&moment);
        char text[64];

        strftime(text, sizeof text, "%F %T %Z %z", parts);
        printf("%s: %s, and back to %ld\n", zone, text, mktime(parts));
    }
}

/* The arguments are the locales to try. */
int main(int count, char **arguments)
{
    static const char *const sets[] = {"UTF-16BE", "ISO-8859-15", "ISO-8859-1", "IBM1140", "UTF-7"};
    static const char *const zones[] = {"UTC0", "America/Denver", "Asia/Kolkata", "Europe/London"};

    FACT(setlocale(LC_ALL, "no_SUCH") == NULL);
    for (int i = 1; i < count; i++) {
        TEXT(arguments[i]);
        FACT(setlocale(LC_ALL, arguments[i]) != NULL);
        numbers_and_dates();
        characters();
    }
    setlocale(LC_ALL, "C");
    for (size_t i = 0; i < COUNT(sets); i++)
        convert_to(sets[i]);
    for (size_t i = 0; i < COUNT(zones); i++)
        tell_time_in(zones[i]);
    return 0;
}
