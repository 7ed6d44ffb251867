/* Files that a job takes along to its workers. */
#pragma once

#include "client/session.h"
#include "proto/job.pb-c.h"

struct shipped_file {
    const char *path;
    Pb__Resource *resource;
    const Pb__InputFile *seen; /* NULL if it is empty */
};

typedef struct {
    VEC(struct shipped_file);
    void *by_name; /* a tree of their positions */
} shipment;

/* Adds a file, or all that is in a directory, under `name` in the tasks' working directory.
 * Reads each to find its hash. */
int shipment_add(shipment *files, const char *path, const char *name, struct arena *arena,
                 struct err *err);
const struct shipped_file *shipment_find(const shipment *files, const char *name); /* or NULL */
/* Uploads them as base/bundle.h says, and changes the hashes in their resources to match. */
int shipment_upload(const shipment *files, struct session *session, char *job, struct err *err);
void shipment_free(shipment *files);
/* Uploads bytes from memory, and describes them. */
Pb__Resource *upload_bytes(struct session *session, char *job, char *name, struct slice bytes,
                           struct err *err);
