#include "os/yod/program.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/yod/executable.h"
#include "os/yod/libraries.h"
#include "os/yod/mpi_library.h"
#include "os/yod/preload.h"
#include "os/yod/support.h"

#define LOADER_CACHE "/etc/ld.so.cache"

static bool is_runnable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* A bare name is sought in the working directory, and then along PATH. */
static char *locate(const char *name)
{
    if (strchr(name, '/') || is_runnable(name))
        return text_of("%s", name);
    for (const char *folders = getenv("PATH") ?: ""; *folders;) {
        size_t length = strcspn(folders, ":");
        char *path = text_of("%.*s/%s", (int)length, folders, name);
        if (length > 0 && is_runnable(path))
            return path;
        free(path);
        folders += length + (folders[length] == ':');
    }
    if (access(name, F_OK) < 0)
        give_up("the program %s was not found in the working directory or along PATH", name);
    return text_of("%s", name); /* the checks that follow say what is wrong with it */
}

/* Maps a file for good. `role` is what to call it in a complaint. */
static struct program_file map_file(const char *role, const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        give_up("the %s %s was not found", role, path);
    if (fd < 0 || fstat(fd, &status) < 0)
        give_up("the %s %s cannot be read: %s", role, path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        give_up("the %s %s is %s", role, path,
                S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    struct program_file file = {.size = (size_t)status.st_size, .status = status};
    file.bytes = file.size ? mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
    if (file.bytes == MAP_FAILED)
        give_up("the %s %s cannot be read: %s", role, path, strerror(errno));
    close(fd);
    return file;
}

static char *absolute(const struct program *program, const char *path)
{
    if (path[0] == '/')
        return text_of("%s", path);
    return text_of("%s/%s", program->directory, starts_with(path, "./") ? path + 2 : path);
}

static void add_file(struct program *program, struct program_file file, const char *path)
{
    file.path = absolute(program, path);
    program->files = resize(program->files, program->file_count + 1, sizeof file);
    program->files[program->file_count++] = file;
    program->file_bytes += file.size;
}

void program_add_text(struct program *program, const char *path, const char *bytes, size_t size)
{
    add_file(program, (struct program_file){.bytes = bytes, .size = size}, path);
}

/* Adds the ELF file at `path`, under the name by which the node will ask for it. */
static struct executable add_code(struct program *program, const char *role, const char *path,
                                  const char *name_on_node)
{
    struct program_file file = map_file(role, path);
    struct executable executable;
    const char *problem = executable_inspect(file.bytes, file.size, &executable);
    if (problem)
        give_up("the %s %s %s", role, path, problem);
    add_file(program, file, name_on_node);
    program->span_bytes += executable.span_bytes;
    program->writable_bytes += executable.writable_bytes;
    return executable;
}

static void add_libraries(struct program *program, const char *name, const char *loader,
                          struct environment *environment)
{
    struct libraries libraries = {0};
    do {
        libraries_free(&libraries);
        libraries = libraries_find(loader, program->files[0].path, environment);
    } while (mpi_library_replace(environment, &libraries, name));
    const struct buffer *paths = &libraries.paths;
    for (const char *path = NULL; (path = argz_next(paths->bytes, paths->length, path));)
        if (strcmp(path, loader) != 0)
            add_code(program, "library", path, path);
    if (libraries.problem)
        give_up("cannot load %s: %s", name, libraries.problem);
    libraries_free(&libraries);
    if (access(LOADER_CACHE, R_OK) == 0)
        add_file(program, map_file("loader's cache", LOADER_CACHE), LOADER_CACHE);
}

struct program program_gather(const char *name, struct environment *environment)
{
    struct program program = {.directory = getcwd(NULL, 0)};
    if (!program.directory)
        give_up("cannot name the working directory: %s", strerror(errno));

    char *path = locate(name);
    char *real_path = realpath(path, NULL);
    struct executable executable = add_code(&program, "program", path, real_path ?: path);
    if (!executable.has_entry)
        give_up("the program %s is a library, with no entry point", path);
    if (access(path, X_OK) < 0)
        give_up("the program %s is not executable: %s", path, strerror(errno));
    if (executable.interpreter) {
        add_code(&program, "loader", executable.interpreter, executable.interpreter);
        add_libraries(&program, path, executable.interpreter, environment);
    } else {
        preload_note_static(environment, path);
    }
    program_add_text(&program, ROMIO_HINTS_PATH, ROMIO_HINTS, strlen(ROMIO_HINTS));
    free(real_path);
    free(path);
    return program;
}

void program_free(struct program *program)
{
    for (size_t i = 0; i < program->file_count; i++)
        free(program->files[i].path);
    free(program->files);
    free(program->directory);
}
