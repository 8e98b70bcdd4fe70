// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* /dev/portals: each open file is one network interface, in generic mode. */
#include "portals/linux/control.h"
#include "portals/linux/driver.h"
#include "portals/linux/pins.h"

#include <p3/system.h>

#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

struct interface {
    struct generic_client client;
    struct pin_cache *pins;
    struct ptl_region shared;
    void *tables;
    struct ptl_segment *segments;
    struct mm_struct *owner; /* set last, once the interface is open */
    wait_queue_head_t sleepers;
    uint32_t watched;
};

#define PLACES ((NIC_MAILBOXES - 2) / 2)

static DEFINE_MUTEX(identity_lock); /* for these three, and for opening an interface */
static struct pid *system_process;
static struct pid *rank_groups[PLACES];
static ptl_jid_t admitted_job = NIC_SYSTEM_JID;

inline void generic_wake(struct generic_client *client)
{
    struct interface *interface = container_of(client, struct interface, client);

    if (wq_has_sleeper(&interface->sleepers))
        wake_up_interruptible_all(&interface->sleepers);
}

static bool has_changed(const struct interface *interface, uint32_t activity)
{
    return READ_ONCE(interface->client.ni.activity) != activity;
}

static int take_mailbox(struct interface *interface, struct ptl_ni_config config, uint32_t mailbox)
{
    int result;

    enter_generic();
    result = generic_open(&portals_nic, &interface->client, mailbox, &config, NULL);
    leave_generic();
    return result == PTL_OK ? 0 : result == PTL_PID_INVALID ? -EADDRNOTAVAIL : -EBUSY;
}

static uint32_t mailbox_of(uint32_t place)
{
    return NIC_RANK_PID(place) - NIC_FIRST_PID;
}

/* A rank has its place's mailbox. Any other process has one that a runtime would have on CNW. */
static int take_a_jobs_mailbox(struct interface *interface, const struct ptl_ni_config *config)
{
    struct pid *group = get_task_pid(current, PIDTYPE_PGID);
    int error = -EBUSY;

    for (uint32_t place = 0; place < PLACES; place++)
        if (rank_groups[place] == group && error == -EBUSY)
            error = take_mailbox(interface, *config, mailbox_of(place));
    put_pid(group);
    for (uint32_t place = 0; place < PLACES && error == -EBUSY; place++)
        error = take_mailbox(interface, *config, mailbox_of(place) + 1);
    return error;
}

/* Beyond asking for a well-known pid, the caller has no say in who it is. */
static int take_identity(struct interface *interface, struct ptl_ni_config *config)
{
    config->id.nid = portals_nic.memory->status.nid;
    config->uid = from_kuid(&init_user_ns, current_uid());
    if (task_tgid(current) == system_process) {
        config->jid = NIC_SYSTEM_JID;
        return take_mailbox(interface, *config, NIC_SYSTEM_MAILBOX);
    }
    config->jid = admitted_job;
    return admitted_job == NIC_SYSTEM_JID ? -EACCES : take_a_jobs_mailbox(interface, config);
}

static void free_memory(struct interface *interface)
{
    if (interface->shared.hold)
        pin_release(interface->shared.hold);
    interface->shared = (struct ptl_region){0};
    pin_cache_close(interface->pins);
    kvfree(interface->tables);
    kfree(interface->segments);
}

static int start_interface(struct interface *interface, const struct ptl_device_open *request)
{
    struct ptl_ni_config config = {
        .id.pid = request->id.pid, .capacity = request->capacity, .release = pin_release};
    int error;

    if (interface->owner)
        return -EBUSY;
    interface->pins = pin_cache_open();
    if (IS_ERR(interface->pins))
        return PTR_ERR(interface->pins);
    pin_window(interface->pins, request->shared, ptl_shared_bytes(config.capacity),
               &interface->shared);
    interface->tables = kvmalloc(ptl_table_bytes(config.capacity), GFP_KERNEL);
    interface->segments = kmalloc(ptl_segment_bytes(config.capacity), GFP_KERNEL);
    config.shared = interface->shared.pointer;
    config.tables = interface->tables;
    config.segments = interface->segments;
    config.segments_physical = config.segments ? virt_to_phys(config.segments) : 0;
    if (!config.shared)
        error = -EFAULT;
    else
        error = config.tables && config.segments ? take_identity(interface, &config) : -ENOMEM;
    if (error)
        free_memory(interface);
    else
        smp_store_release(&interface->owner, current->mm);
    return error;
}

static noinline long open_interface(struct interface *interface, void __user *argument)
{
    const struct ptl_ni_config *config = &interface->client.ni.config;
    struct ptl_device_open request;
    int error;

    if (copy_from_user(&request, argument, sizeof request))
        return -EFAULT;
    if (!ptl_valid_capacity(request.capacity) || !PAGE_ALIGNED(request.shared))
        return -EINVAL;
    mutex_lock(&identity_lock);
    error = start_interface(interface, &request);
    mutex_unlock(&identity_lock);
    if (error)
        return error;
    request.id = config->id;
    request.uid = config->uid;
    request.jid = config->jid;
    return copy_to_user(argument, &request, sizeof request) ? -EFAULT : 0;
}

static noinline int execute(struct interface *interface, const struct ptl_command *command)
{
    struct ptl_region region = {0};
    uint64_t start, length;
    enum ptl_memory_use use = ptl_command_memory(command, &start, &length);
    int result;

    if (use == PTL_USES_BUFFER)
        pin_buffer(interface->pins, start, length, &region);
    else if (use == PTL_USES_QUEUE)
        pin_window(interface->pins, start, length, &region);
    enter_generic();
    result = generic_submit(&portals_nic, &interface->client, command, &region);
    leave_generic();
    return result;
}

static __always_inline long submit(struct interface *interface, const void __user *argument)
{
    struct ptl_command command;
    int result;

    if (!access_ok(argument, sizeof command) ||
        __copy_from_user(&command, argument, sizeof command))
        return -EFAULT;
    if (ptl_is_request(&command)) {
        enter_generic();
        result = generic_request(&portals_nic, &interface->client, &command);
        leave_generic();
    } else {
        result = execute(interface, &command);
    }
    generic_wake(&interface->client); /* another thread may await the command's events */
    return result;
}

/* Returns 0 on activity and on a time-out alike: the caller looks for itself. */
static noinline long wait_for_activity(struct interface *interface, const void __user *argument)
{
    struct ptl_device_wait wait;
    int result;

    if (copy_from_user(&wait, argument, sizeof wait))
        return -EFAULT;
    result = wait_event_interruptible_hrtimeout(interface->sleepers,
                                                has_changed(interface, wait.activity),
                                                wait.timeout_ns < 0 ? KTIME_MAX : wait.timeout_ns);
    return result == -ERESTARTSYS ? -EINTR : 0;
}

static long keep_place(unsigned long place)
{
    if (place >= PLACES)
        return -EINVAL;
    put_pid(rank_groups[place]);
    rank_groups[place] = get_task_pid(current, PIDTYPE_PGID);
    return 0;
}

static noinline long control(unsigned request, unsigned long argument)
{
    long result = 0;

    if (!capable(CAP_SYS_ADMIN))
        return -EPERM;
    mutex_lock(&identity_lock);
    if (request == PTL_DEVICE_CLAIM) {
        put_pid(system_process);
        system_process = get_pid(task_tgid(current));
        result = portals_nic.memory->status.nid;
    } else if (request == PTL_DEVICE_ADMIT) {
        admitted_job = argument;
    } else if (request == PTL_DEVICE_PLACE) {
        result = keep_place(argument);
    } else {
        enter_generic();
        generic_set_health(&portals_nic, NIC_HOST_READY);
        leave_generic();
    }
    mutex_unlock(&identity_lock);
    return result;
}

static long use_interface(struct interface *interface, unsigned request, unsigned long argument)
{
    /* A forked child inherits the file, but the pins are of its parent's memory. */
    if (smp_load_acquire(&interface->owner) != current->mm)
        return -EBADFD;
    if (likely(request == PTL_DEVICE_SUBMIT))
        return submit(interface, (void __user *)argument);
    if (request == PTL_DEVICE_WAIT)
        return wait_for_activity(interface, (void __user *)argument);
    WRITE_ONCE(interface->watched, argument);
    return 0;
}

static long device_ioctl(struct file *file, unsigned request, unsigned long argument)
{
    switch (request) {
    case PTL_DEVICE_SUBMIT:
    case PTL_DEVICE_WAIT:
    case PTL_DEVICE_WATCH:
        return use_interface(file->private_data, request, argument);
    case PTL_DEVICE_OPEN:
        return open_interface(file->private_data, (void __user *)argument);
    case PTL_DEVICE_CLAIM:
    case PTL_DEVICE_READY:
    case PTL_DEVICE_ADMIT:
    case PTL_DEVICE_PLACE:
        return control(request, argument);
    default:
        return -ENOTTY;
    }
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
    struct interface *interface = file->private_data;

    poll_wait(file, &interface->sleepers, table);
    smp_mb(); /* pairs with the barrier in wq_has_sleeper */
    return has_changed(interface, READ_ONCE(interface->watched)) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int device_open(struct inode *inode, struct file *file)
{
    struct interface *interface = kzalloc(sizeof *interface, GFP_KERNEL);

    if (!interface)
        return -ENOMEM;
    init_waitqueue_head(&interface->sleepers);
    file->private_data = interface;
    return nonseekable_open(inode, file);
}

/* However a process ends, its pages stay pinned until the NIC has let go of them. */
static int device_release(struct inode *inode, struct file *file)
{
    struct interface *interface = file->private_data;

    if (interface->owner) {
        enter_generic();
        generic_close(&portals_nic, &interface->client);
        leave_generic();
        free_memory(interface);
    }
    kfree(interface);
    return 0;
}

static const struct file_operations operations = {
    .owner = THIS_MODULE,
    .open = device_open,
    .release = device_release,
    .unlocked_ioctl = device_ioctl,
    .poll = device_poll,
};

struct miscdevice portals_device = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = KBUILD_MODNAME,
    .fops = &operations,
    .mode = 0666,
};
