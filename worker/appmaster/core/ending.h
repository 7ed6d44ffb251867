/* The steps that end a job. The caller carries out one at a time, and reports how it went.
 *
 *   GATHER -> COMMIT -> PUBLISH -> PUBLISHED -> DISCARD -> UNREGISTER -> FINISHED
 *                          \-> WITHDRAW -> ABORT -/
 *
 * Output is published only once the master has recorded which gathering is final. The staging
 * place, which a successor would share, is removed only once the master has recorded the result.
 * A committed job is aborted only when nobody can publish it any more. Wherever an AppMaster dies
 * or quits, its successor can go on. */
#pragma once

#include "worker/appmaster/core/job.h"

enum ending_step {
    /* The operations of storage.h with these names. */
    END_GATHER,
    END_PUBLISH,
    END_WITHDRAW,
    END_DISCARD,
    /* Calls to the master. */
    END_COMMIT,
    END_PUBLISHED,
    END_ABORT,
    END_UNREGISTER,
    /* The process exits. */
    END_FINISHED,
    END_QUIT, /* with the error `why` */
};

/* It borrows only the job's id, so another thread may carry it out. */
struct ending {
    enum ending_step step;
    const char *job;
    uint32_t epoch;
    bool has_successor;
    struct arena arena;
    Pb__JobReport *report;
    struct id_text *winners; /* the attempts whose files make the output */
    size_t winner_count;
    Pb__CommitRecord *commit;
    Pb__StepPosition
        *next;         /* the caller sets it if the job has another step: COMMIT is then the end */
    const char *cause; /* of the job's failure */
    struct err why;
};

/* Call on JOB_END. `report` may be NULL. */
void ending_begin(struct ending *ending, const struct job *job, const Pb__JobReport *report);
/* The call that the step makes to the master, or NULL if it is none. */
const ProtobufCMessage *ending_request(const struct ending *ending, struct arena *arena);
/* `failure` is NULL if the step succeeded. A call that got no answer stays the current step. */
void ending_advance(struct ending *ending, const struct err *failure);
void ending_free(struct ending *ending);
