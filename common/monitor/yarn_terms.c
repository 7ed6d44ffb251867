#include "monitor/yarn_terms.h"

#include <stdio.h>

#include "base/job_status.h"

#define APPLICATION "application_"
#define JOB "job_"

struct id_text application_id(const char *job)
{
    struct id_text id;
    (void)snprintf(id.text, sizeof id.text, APPLICATION "%s", job + strlen(JOB));
    return id;
}

const char *job_of_application(const char *id, struct arena *arena)
{
    return text_starts_with(id, APPLICATION)
               ? arena_printf(arena, JOB "%s", id + strlen(APPLICATION))
               : NULL;
}

const char *yarn_state_name(Pb__JobState state)
{
    return state == PB__JOB_STATE__QUEUED      ? "ACCEPTED"
           : state == PB__JOB_STATE__SUCCEEDED ? "FINISHED"
           : job_state_is_final(state)         ? job_state_name(state)
                                               : "RUNNING";
}

const char *yarn_final_state_name(Pb__JobState state)
{
    return job_state_is_final(state) ? job_state_name(state) : "UNDEFINED";
}

const char *yarn_node_state_name(const Pb__NodeStatus *status)
{
    return status->state == PB__NODE_STATE__ACTIVE ? "RUNNING" : "DECOMMISSIONING";
}

const char *job_page_url(const char *status_url, const char *job, struct arena *arena)
{
    return status_url ? arena_printf(arena, "%s/#/jobs/%s", status_url, job) : "N/A";
}
