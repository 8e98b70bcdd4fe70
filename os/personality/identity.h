/* The calls by which a rank learns who and where it is, and its limits. */
#ifndef PERSONALITY_IDENTITY_H
#define PERSONALITY_IDENTITY_H

#include "os/personality/personality.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

/* The bytes follow from the job's seed and the rank, so they repeat with it: no use as keys. */
void fill_with_random(void *buffer, size_t length);

long pid_of_rank(uint32_t rank);
long sys_getpid(void);
long sys_getppid(void);
long sys_getuid(void);
long sys_getgid(void);
long sys_getresuid(uid_t *real, uid_t *effective, uid_t *saved);
long sys_getresgid(gid_t *real, gid_t *effective, gid_t *saved);
long sys_getgroups(int room);
long sys_getpgid(int pid);
long sys_uname(struct utsname *names);
long sys_sysinfo(struct sysinfo *information);
long sys_prlimit64(int pid, unsigned resource, const struct rlimit *wanted, struct rlimit *old);
long sys_getrlimit(unsigned resource, struct rlimit *limit);
long sys_getrandom(void *buffer, size_t length, unsigned flags);

#endif
