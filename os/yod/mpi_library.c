/*
 * A program's RPATH outranks LD_LIBRARY_PATH, and only a preload outranks that. But a preloaded
 * MPICH would also come before the libraries that wrap its calls, such as profilers. So yod
 * preloads an empty library with the name that the program asks for, which in turn needs ours.
 */
#include "os/yod/mpi_library.h"

#include <argz.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "os/yod/preload.h"

#define MPI_FOLDER "mpi/lib"
#define PROVIDER   "libfabric.so.1"

/* The names of MPICH's ABI, and then Debian's. meson.build makes a stand-in for each. */
static const char *const abi_names[] = {
    "libmpi.so.12",   "libmpicxx.so.12",   "libmpifort.so.12",
    "libmpich.so.12", "libmpichcxx.so.12", "libmpichfort.so.12",
};

/* The first that matches decides. Open MPI 1.10's libmpi.so.12 is known by what it needs. */
static const struct {
    const char *pattern;
    const char *owner;
} other_abis[] = {
    {"libmpi.so.[24]0", "Open MPI"},
    {"libopen-pal.so*", "Open MPI"},
    {"libmpi_mpifh.so*", "Open MPI"},
    {"libmpi_ibm.so*", "Spectrum MPI"},
    {"libmpi_abi.so*", "the standard ABI of MPI 5"},
    {"libmpi.so*", "another MPI"},
    {"libmpich.so*", "another MPI"},
};

static bool is_of_abi(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(abi_names); i++)
        if (strcmp(name, abi_names[i]) == 0)
            return true;
    return false;
}

static void refuse_other_abi(const char *name, const char *program)
{
    for (size_t i = 0; i < COUNT_OF(other_abis); i++)
        if (fnmatch(other_abis[i].pattern, name, 0) == 0)
            give_up("%s was built for %s, since it needs %s; nodes run only programs for "
                    "MPICH's ABI (libmpi.so.12), so build it with MPICH or cnw cc",
                    program, other_abis[i].owner, name);
}

static bool has_ours(const struct libraries *libraries, const char *name)
{
    char *path = preload_installed(MPI_FOLDER, name);
    bool found = libraries_include(libraries, name, path);
    free(path);
    return found;
}

static bool preload_stand_in(struct environment *environment, const char *name)
{
    char *stand_in = text_of("cnw-%s", name);
    bool is_new = preload_library(environment, "lib", stand_in);
    free(stand_in);
    return is_new;
}

bool mpi_library_replace(struct environment *environment, const struct libraries *libraries,
                         const char *program)
{
    const struct buffer *sought = &libraries->sought;
    bool has_changed = false, has_other_provider = false;
    for (const char *name = NULL; (name = argz_next(sought->bytes, sought->length, name));) {
        if (strcmp(name, PROVIDER) == 0)
            has_other_provider = !has_ours(libraries, name);
        else if (!is_of_abi(name))
            refuse_other_abi(name, program);
        else if (!has_ours(libraries, name))
            has_changed |= preload_stand_in(environment, name);
    }
    /* The program may itself name the libfabric of its own MPI, which ours would then be given. */
    if (!has_changed && has_other_provider && has_ours(libraries, abi_names[0]))
        return preload_library(environment, MPI_FOLDER, PROVIDER);
    return has_changed;
}
