/* The general library: directories, patterns, options, users, dates and loading code. */
#include "show.h"

#include <dirent.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <ftw.h>
#include <getopt.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <regex.h>
#include <time.h>

static void make_tree(void)
{
    static const char *const folders[] = {"tree", "tree/a", "tree/a/deep", "tree/b", "tree/empty"};
    static const char *const files[] = {"tree/one.c", "tree/.hidden", "tree/a/two.c",
                                        "tree/a/deep/three.h", "tree/b/with space.c"};

    for (size_t i = 0; i < COUNT(folders); i++)
        NUMBER(mkdir(folders[i], S_IRWXU));
    for (size_t i = 0; i < COUNT(files); i++) {
        int fd = creat(files[i], S_IRUSR | S_IWUSR);

        NUMBER(write(fd, files[i], strlen(files[i])));
        close(fd);
    }
    NUMBER(symlink("../a/deep", "tree/b/link"));
    NUMBER(symlink("loop", "tree/loop"));
}

static int by_name(const FTSENT **first, const FTSENT **second)
{
    return strcmp((*first)->fts_name, (*second)->fts_name);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void directories(void)
{
    FTS *walk = fts_open((char *[]){"tree", NULL}, FTS_PHYSICAL, by_name);
    DIR *folder = opendir("tree");
    char path[PATH_MAX], scratch[] = "tree/XXXXXX";
    size_t here = strlen(getcwd(path, sizeof path));
    int entries = 0;

    for (FTSENT *entry; (entry = fts_read(walk)) != NULL;)
        printf("%s: kind %d, level %d, %ld bytes\n", entry->fts_path, entry->fts_info,
               entry->fts_level, entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0);
    NUMBER(fts_close(walk));
    FACT(readdir(folder) != NULL);
    long mark = telldir(folder);
    const char *second = strdupa(readdir(folder)->d_name);

    for (rewinddir(folder); readdir(folder);)
        entries++;
    NUMBER(entries);
    seekdir(folder, mark);
    FACT(strcmp(readdir(folder)->d_name, second) == 0);
    NUMBER(closedir(folder));
    TEXT(realpath("tree/b/link/../two.c", path) + here);
    NUMBER(realpath("tree/loop", path) ? 0 : -1);
    NUMBER(opendir("tree/one.c") ? 0 : -1);
    FACT(mkdtemp(scratch) && rmdir(scratch) == 0);
}

static void patterns(void)
{
    static const char *const globs[] = {"tree/*", "tree/*/*.c", "tree/{a,b}/*/*.[ch]", "tree/z*"};
    static const char *const names[] = {"core.0", "core.12", ".core", "a/core.1", "Core.x"};
    regex_t expression;

    for (size_t i = 0; i < COUNT(globs); i++) {
        glob_t found = {0};

        NUMBER(glob(globs[i], GLOB_BRACE | GLOB_MARK, NULL, &found));
        for (size_t n = 0; n < found.gl_pathc; n++)
            TEXT(found.gl_pathv[n]);
        globfree(&found);
    }
    NUMBER(regcomp(&expression, "(core)\\.([0-9]+|x)$", REG_EXTENDED | REG_ICASE));
    for (size_t i = 0; i < COUNT(names); i++) {
        regmatch_t parts[3] = {0};
        int result = regexec(&expression, names[i], COUNT(parts), parts, 0);

        printf("%s: fnmatch %d, regexec %d at %d\n", names[i],
               fnmatch("*core.[0-9]", names[i], FNM_PATHNAME), result, parts[2].rm_so);
    }
    regfree(&expression);
}

static void options(void)
{
    static const struct option known[] = {{"size", required_argument, NULL, 's'}, {0}};
    char *words[] = {"program", "-vs4", "input", "--size=8", "--si", "16", "-q", "--", "-v"};

    opterr = 0;
    for (int letter; (letter = getopt_long(COUNT(words), words, "vs:", known, NULL)) != -1;)
        printf("option %c: %s\n", letter, optarg ?: "");
    for (size_t i = optind; i < COUNT(words); i++)
        TEXT(words[i]);
}

static void the_system(void)
{
    char path[256];

    TEXT(getpwuid(0)->pw_name);
    TEXT(getpwnam("root")->pw_dir);
    TEXT(getgrgid(0)->gr_name);
    NUMBER(sysconf(_SC_PAGESIZE));
    NUMBER(sysconf(_SC_CLK_TCK));
    FACT(sysconf(_SC_NPROCESSORS_ONLN) > 0 && sysconf(_SC_PHYS_PAGES) > 0);
    NUMBER(pathconf(".", _PC_NAME_MAX));
    TEXT(confstr(_CS_GNU_LIBC_VERSION, path, sizeof path) ? path : NULL);
    TEXT(program_invocation_short_name);
    FACT(gethostname(path, sizeof path) == 0 && path[0]);
    NUMBER(isatty(STDIN_FILENO));
    NUMBER(usleep(1000));
}

static void dates(void)
{
    static const char *const texts[] = {"1970-01-01 00:00:00", "2008-02-29 12:30:59",
                                        "2038-01-19 03:14:08", "1900-12-31 23:59:60"};

    for (size_t i = 0; i < COUNT(texts); i++) {
        struct tm parts = {0};
        char text[64];

        TEXT(strptime(texts[i], "%F %T", &parts));
        NUMBER(timegm(&parts));
        TEXT(strftime(text, sizeof text, "%a %e %b %Y, day %j, week %V", &parts) ? text : NULL);
    }
}

/* Neither library came with the job. */
static void loading(void)
{
    void *library = dlopen("libm.so.6", RTLD_NOW), *frames[16];
    double (*root)(double) = (double (*)(double))dlsym(library, "cbrt");
    Dl_info place;

    REAL(root(27));
    TEXT(dladdr((void *)root, &place) ? basename(place.dli_fname) : NULL);
    NUMBER(dlclose(library));
    TEXT(dlopen("libabsent.so", RTLD_NOW) ? NULL : dlerror());
    NUMBER(backtrace(frames, COUNT(frames)));
}

int main(void)
{
    enter_own_folder();
    make_tree();
    directories();
    patterns();
    NUMBER(nftw("tree", remove_one, 4, FTW_DEPTH | FTW_PHYS));
    NUMBER(access("tree", F_OK));
    options();
    the_system();
    dates();
    loading();
    return 0;
}
