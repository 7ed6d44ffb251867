#include "client/hadoop/jobs.h"

#include "base/job_status.h"
#include "client/follow.h"
#include "client/job_files.h"
#include "monitor/yarn_terms.h"

const Pb__JobList *jobs_list(struct session *session, struct err *err)
{
    static const Pb__JobList none = PB__JOB_LIST__INIT;
    Pb__ListJobs request = PB__LIST_JOBS__INIT;
    if (!session->master)
        return &none;
    if (session_connect(session, err) < 0)
        return NULL;
    return session_call(session, &request.base, &pb__job_list__descriptor, &session->arena, err);
}

const Pb__JobStatus *jobs_find(struct session *session, const char *id, struct err *err)
{
    const char *job = job_of_application(id, &session->arena);
    job = job ? job : id;
    if (job_id_is_valid(job))
        return job_files_status(session, job, err);
    err_format(err, ERR_INVALID,
               "'%s' is not an id like job_1700000000000_0001 or application_1700000000000_0001",
               id);
    return NULL;
}

const Pb__JobStatus *jobs_kill(struct session *session, const char *id, const char *cause,
                               struct err *err)
{
    const Pb__JobStatus *status = jobs_find(session, id, err);
    if (!status && !session->master && err->kind == ERR_NOT_FOUND)
        err_format(
            err, ERR_NOT_FOUND,
            "no master is named, so %s can only be on a private cluster, which ends with the "
            "command that started it; stop that command, or set WEFT_MASTER",
            id);
    if (!status || job_state_is_final(status->record->state))
        return status;
    Pb__KillJob request = PB__KILL_JOB__INIT;
    request.job = status->record->submission->job;
    request.cause = (char *)cause;
    if (!session_call(session, &request.base, NULL, &session->arena, err))
        return NULL;
    return await_job(session, request.job, err);
}
