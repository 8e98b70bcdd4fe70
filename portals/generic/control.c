/* Starting the NIC, and opening and closing its mailboxes. */
#include "portals/generic/steps.h"

/* Control commands need nothing that can run out, so the NIC always gets to them. */
static void drain_control(struct generic_nic *nic)
{
    ring(nic);
    while (!nic_is_drained(control(nic)))
        generic_relax();
}

struct nic_command *generic_next_control(struct generic_nic *nic)
{
    if (!nic_next_command(control(nic)))
        drain_control(nic);
    return nic_next_command(control(nic));
}

bool generic_start(struct generic_nic *nic, uint64_t host_physical)
{
    if (nic->memory->status.magic != NIC_MAGIC)
        return false;
    generic_lock_init(&nic->lock);
    struct nic_command *command = generic_next_control(nic);

    command->host = host_physical;
    nic_post(control(nic), command, NIC_START);
    ring(nic);
    return true;
}

void generic_set_health(struct generic_nic *nic, enum nic_health health)
{
    __atomic_store_n(&nic->memory->status.health, health, __ATOMIC_RELEASE);
    ring(nic);
}

static int open_mailbox(struct generic_nic *nic, uint32_t mailbox,
                        const struct ptl_ni_config *config, const struct nic_open *offload)
{
    struct nic_command *command = generic_next_control(nic);
    uint32_t results = control(nic)->result_count;
    int result = PTL_FAIL;

    command->open = offload ? *offload : (struct nic_open){0};
    command->open.mailbox = mailbox;
    command->open.pid = config->id.pid;
    command->open.uid = config->uid;
    command->open.jid = config->jid;
    command->open.capacity = offload ? config->capacity : 0;
    nic_post(control(nic), command, NIC_OPEN);
    drain_control(nic);
    nic_read_result(control(nic), results, &result);
    return result;
}

int generic_open(struct generic_nic *nic, struct generic_client *client, uint32_t mailbox,
                 struct ptl_ni_config *config, const struct nic_open *offload)
{
    if (config->id.pid == PTL_PID_ANY)
        config->id.pid = nic_usual_pid(mailbox);
    generic_lock(&nic->lock);
    int result = open_mailbox(nic, mailbox, config, offload);

    if (result == PTL_OK) {
        generic_lock(&client->lock); /* a late command of the last opening may still be running */
        ptl_ni_open(&client->ni, config);
        client->mailbox = &nic->memory->mailboxes[mailbox];
        client->number = mailbox;
        client->looping = 0;
        client->accelerated = offload != NULL;
        generic_unlock(&client->lock);
        nic->directory.entries[mailbox] = config->id.pid + 1;
        __atomic_store_n(&nic->places[mailbox].client, client, __ATOMIC_RELEASE);
    }
    generic_unlock(&nic->lock);
    return result;
}

void generic_close(struct generic_nic *nic, struct generic_client *client)
{
    struct generic_place *place = &nic->places[client->number];

    generic_lock(&nic->lock);
    nic->directory.entries[client->number] = 0;
    __atomic_store_n(&place->client, NULL, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&place->visitors, __ATOMIC_SEQ_CST))
        generic_relax();
    struct nic_command *command = generic_next_control(nic);

    command->open.mailbox = client->number;
    nic_post(control(nic), command, NIC_CLOSE);
    drain_control(nic);
    generic_handle_events(nic); /* so that none of this client's reaches the mailbox's next owner */
    generic_lock(&client->lock);
    ptl_ni_close(&client->ni);
    generic_unlock(&client->lock);
    generic_unlock(&nic->lock);
}
