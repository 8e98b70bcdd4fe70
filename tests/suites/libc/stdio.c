/* <stdio.h>: formats, buffering, positions, and streams of every kind. */
#include "show.h"

#include <float.h>
#include <math.h>
#include <wchar.h>

#define RECORDS 20000

static long size_of(const char *path)
{
    struct stat status;

    return stat(path, &status) < 0 ? -1 : status.st_size;
}

static void printing(void)
{
    static const long wholes[] = {0, 1, -42, INT32_MAX, INT64_MIN};
    static const double reals[] = {0,       -0.0,         0.1, 2.5, 1e-5, 123456789.125,
                                   DBL_MAX, DBL_TRUE_MIN, NAN};
    char text[8];

    for (size_t i = 0; i < COUNT(wholes); i++)
        printf("[%1$ld] [%1$+8ld] [%1$-8ld] [%1$08ld] [%1$#lx] [%1$#lo] [%1$.5lu]\n", wholes[i]);
    for (size_t i = 0; i < COUNT(reals); i++)
        printf("[%1$g] [%1$.0e] [%1$#12.3G] [%1$a] [%1$.17g] [%1$.2f]\n", reals[i]);
    printf("[%Lg] [%*s] [%.2s] [%c] [%ls] [%%]\n", LDBL_MAX, -6, "left", "cut", 'c', L"wide");
    NUMBER(snprintf(text, sizeof text, "%s", getenv("ABSENT") ?: "longer than its buffer"));
    TEXT(text);
    fflush(stdout);
    NUMBER(dprintf(STDOUT_FILENO, "past the stream\n"));
}

static void scanning(void)
{
    static const char *const lines[] = {"12 3.5 word", "0x1f -1e3 a,b", "7 x", "", "  -0 inf z9"};

    for (size_t i = 0; i < COUNT(lines); i++) {
        int whole = 0, used = 0;
        double real = 0;
        char word[8] = "";
        int count = sscanf(lines[i], "%i %lf %7[a-z]%n", &whole, &real, word, &used);

        printf("'%s': %d items, %d %g '%s', %d bytes\n", lines[i], count, whole, real, word, used);
    }
}

static void modes(void)
{
    static const char *const all[] = {"r", "w", "wx", "a", "r+", "a+", "w+", "rm", "z"};

    for (size_t i = 0; i < COUNT(all); i++) {
        FILE *file = fopen("modes", all[i]);

        printf("mode %s: %s\n", all[i], file ? "open" : strerror(errno));
        if (!file)
            continue;
        NUMBER(ftell(file));
        NUMBER(fputs(all[i], file));
        rewind(file);
        NUMBER(fgetc(file));
        NUMBER(ferror(file));
        NUMBER(fclose(file));
        NUMBER(size_of("modes"));
    }
}

static void buffering(void)
{
    static const int kinds[] = {_IONBF, _IOLBF, _IOFBF};
    static char buffer[256];

    for (size_t i = 0; i < COUNT(kinds); i++) {
        FILE *file = fopen("buffered", "w");

        NUMBER(setvbuf(file, buffer, kinds[i], sizeof buffer));
        fputs("a line\nand a half", file);
        NUMBER(size_of("buffered"));
        NUMBER(fflush(file));
        NUMBER(size_of("buffered"));
        fclose(file);
    }
}

static void positions(void)
{
    FILE *file = fopen("records", "w+");
    char *line = NULL;
    size_t room = 0;
    uint64_t sum = 0;
    fpos_t mark;

    for (int i = 0; i < RECORDS; i++)
        fprintf(file, "%07d %*s\n", i, i % 50, "end");
    NUMBER(ftello(file));
    rewind(file);
    for (ssize_t length; (length = getline(&line, &room, file)) > 0;)
        sum = digest(sum, line, length);
    NUMBER(sum);
    NUMBER(feof(file));
    NUMBER(fseek(file, -100000, SEEK_END));
    NUMBER(fgetpos(file, &mark));
    NUMBER(fwrite("patched", 1, 7, file));
    NUMBER(fsetpos(file, &mark));
    NUMBER(ungetc(getc(file) - 'a' + 'A', file));
    TEXT(fgets(line, 8, file));
    NUMBER(fseek(file, -1, SEEK_SET));
    NUMBER(fseeko(file, 5L << 30, SEEK_SET));
    NUMBER(fread(line, 1, 1, file));
    NUMBER(ftello(file));
    NUMBER(fclose(file));
    NUMBER(rename("records", "kept"));
    NUMBER(remove("records"));
    NUMBER(remove("kept"));
    free(line);
}

static void other_streams(void)
{
    char text[32] = "", *grown = NULL;
    size_t length = 0;
    FILE *file = tmpfile();

    NUMBER(fwprintf(file, L"%d wide", 3));
    rewind(file);
    NUMBER(fgetwc(file));
    NUMBER(fclose(file));
    file = fmemopen(text, sizeof text, "w");
    NUMBER(fprintf(file, "in memory"));
    NUMBER(fclose(file));
    TEXT(text);
    file = open_memstream(&grown, &length);
    NUMBER(fprintf(file, "%300000d", 1));
    NUMBER(fclose(file));
    NUMBER(length);
    free(grown);
    file = fopen("/dev/full", "w");
    NUMBER(fputs("lost", file));
    NUMBER(fclose(file));
    NUMBER(getchar());
    NUMBER(fgetc(freopen("buffered", "r", stdin)));
    NUMBER(fileno(stdin));
}

int main(void)
{
    enter_own_folder();
    printing();
    scanning();
    modes();
    buffering();
    positions();
    other_streams();
    return 0;
}
