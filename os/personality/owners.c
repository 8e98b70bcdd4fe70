/* Whose a named file is. A call on one that is not the rank's own is shipped. */
#include "os/personality/paths.h"
#include "os/personality/shm.h"

#include <fcntl.h>

bool is_own(const struct name *name, bool follows, struct file *file)
{
    if (!name->file)
        return find_local_file(name->path, file) && (follows || !file->in_image);
    *file = *name->file;
    return file->handle == IO_NO_HANDLE && !name->path[0];
}

const char *name_in_pool(const struct name *name)
{
    return name->file ? NULL : shm_name_in(name->path);
}

int handle_of(const struct name *name)
{
    return name->file ? name->file->handle : IO_NO_HANDLE;
}

long check_shippable(const struct name *name)
{
    struct file file;

    if (name->file && name->file->handle == IO_NO_HANDLE)
        return name->path[0] ? -ENOTDIR : -EROFS;
    if (is_service_nodes_own(name->path))
        return find_local_file(name->path, &file) ? -EROFS : -ENOENT;
    return 0;
}

long ship_named(const struct name *name, struct shipment shipment)
{
    shipment.handle = handle_of(name);
    shipment.paths[0] = name->path;
    struct file *base = hold_file(name->file);
    long result = check_shippable(name) ?: ship(&shipment);

    release_file(base);
    return result;
}

long ship_at(int directory, const char *path, int flags, struct shipment shipment)
{
    struct name name;

    return resolve(directory, path, flags, &name) ?: ship_named(&name, shipment);
}

long ship_for(int fd, struct shipment shipment)
{
    bool is_open = file_of(fd) && !(file_of(fd)->flags & O_PATH);

    return is_open ? ship_at(fd, "", AT_EMPTY_PATH, shipment) : -EBADF;
}
