/* The operations of os/include/io.h. Each takes a checked call and returns its result. */
#ifndef YOD_OPERATIONS_H
#define YOD_OPERATIONS_H

#include "os/yod/call.h"

/* files.c: on open handles. */
int64_t file_close(struct call *call);
int64_t file_read(struct call *call);
int64_t file_write(struct call *call);
int64_t file_seek(struct call *call);
int64_t file_list(struct call *call);
int64_t file_sync(struct call *call);
int64_t file_flush(struct call *call);
int64_t file_set_flags(struct call *call);
int64_t file_lock(struct call *call);
int64_t file_flock(struct call *call);
int64_t file_poll(struct call *call);
int64_t file_allocate(struct call *call);
int64_t file_advise(struct call *call);

/* paths.c: on names. */
int64_t path_open(struct call *call);
int64_t path_stat(struct call *call);
int64_t path_statfs(struct call *call);
int64_t path_access(struct call *call);
int64_t path_readlink(struct call *call);
int64_t path_realpath(struct call *call);
int64_t path_mkdir(struct call *call);
int64_t path_unlink(struct call *call);
int64_t path_rename(struct call *call);
int64_t path_link(struct call *call);
int64_t path_symlink(struct call *call);
int64_t path_truncate(struct call *call);
int64_t path_chmod(struct call *call);
int64_t path_set_times(struct call *call);
int64_t path_of_handle(struct call *call);
int64_t path_chown(struct call *call);
int64_t path_mknod(struct call *call);
int64_t path_sync_all(struct call *call);

/* tmp_names.c */
int64_t tmp_name(struct call *call);

#endif
