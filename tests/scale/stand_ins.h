/* Workers and AppMasters that keep to the protocol and run nothing: a container is given back as
 * soon as it is granted, so the master is all that takes time. */
#pragma once

#include "base/id_list.h"
#include "base/ids.h"
#include "base/message.h"
#include "proto/master.pb-c.h"

#define STAND_IN_SLOTS 8
#define STAND_IN_TASK_MB 1024

struct stand_in_worker {
    Pb__Node info;
    char name[32];
    bool is_dead;
    uint64_t sequence, seen_version;
    VEC(struct stand_in_container {
        uint64_t id;
        struct id_text job;
        bool is_app_master;
    })
    containers;
    VEC(struct id_text) jobs; /* the latest few, as if the others' files were gone */
};

struct stand_in_job {
    struct id_text id;
    uint32_t wanted;
    uint64_t sequence, seen_version;
    id_list containers; /* sorted */
    size_t released;    /* the first so many of those */
    uint64_t grants;
};

/* It must not move afterwards. */
void stand_in_worker_init(struct stand_in_worker *worker, size_t number);
Pb__Heartbeat *stand_in_heartbeat(struct stand_in_worker *worker, struct arena *arena);
/* Returns whether it has news for the master. */
bool stand_in_take_orders(struct stand_in_worker *worker, const Pb__NodeOrders *orders);

/* Of user `number` modulo 50, with an empty spec. */
Pb__Submission *stand_in_submission(const char *job, size_t number, struct arena *arena);
/* Releases up to `most` more of its containers. */
Pb__Allocate *stand_in_allocate(struct stand_in_job *job, size_t most, struct arena *arena);
void stand_in_take_allocation(struct stand_in_job *job, const Pb__Allocation *allocation);
