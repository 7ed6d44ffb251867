/* Finds jobs, whether they are in memory or have ended and are only in the store. */
#include "base/job_status.h"
#include "base/log.h"
#include "master/shell.h"

static void restore(void *cluster, const void *record)
{
    cluster_restore_job(cluster, record);
}

int master_restore_active_jobs(struct master *master, struct err *err)
{
    return master->store ? store_load_active_jobs(master->store, restore, &master->cluster, err)
                         : 0;
}

struct cluster_job *master_find_job(struct master *master, const char *id, struct err *err)
{
    struct cluster_job *job = cluster_find_job(&master->cluster, id);
    if (job)
        return job;
    if (master->store && store_load_job(master->store, id, restore, &master->cluster, err) < 0) {
        err->kind = ERR_IO; /* whatever it was, it is not the caller's doing */
        err_prefix(err, "the record of %.80s cannot be read", id);
        log_error("%s", err->text);
        return NULL;
    }
    if (!(job = cluster_find_job(&master->cluster, id)))
        err_format(err, ERR_NOT_FOUND, "there is no job %.80s; `weft job list` shows them", id);
    return job;
}

struct search {
    const struct job_filter *filter;
    struct job_page *page;
    uint64_t wanted; /* matches to find before stopping */
    Pb__JobList *list;
    struct arena *arena;
};

static bool is_within(uint64_t time, uint64_t from, uint64_t before)
{
    return time >= from && (!before || time < before);
}

static bool is_as_asked(const char *asked, const char *actual)
{
    return !asked || strcmp(asked, actual) == 0;
}

static bool matches(const struct job_filter *filter, const struct job_facts *job)
{
    const char *text = filter->text;
    return (!filter->states || filter->states & 1U << job->state) &&
           is_as_asked(filter->user, job->user) && is_as_asked(filter->queue, job->queue) &&
           is_as_asked(filter->name, job->name) &&
           is_within(job->submitted_ms, filter->submitted_from, filter->submitted_before) &&
           is_within(job->ended_ms, filter->ended_from, filter->ended_before) &&
           (job->ended_ms || !filter->ended_before) &&
           (!text || strcasestr(job->id, text) || strcasestr(job->name, text) ||
            strcasestr(job->user, text));
}

/* Counts the job if it matches, and returns whether it belongs on the page. */
static bool consider(const struct search *search, const struct job_facts *job)
{
    struct job_page *page = search->page;
    return matches(search->filter, job) && page->total++ >= page->offset &&
           search->list->n_jobs < page->limit;
}

static bool consider_stored(void *context, const struct job_facts *job, struct slice brief)
{
    const struct search *search = context;
    struct err malformed; /* asking for that job says so */
    Pb__JobRecord *record =
        consider(search, job)
            ? message_unpack(search->arena, &pb__job_record__descriptor, brief, &malformed)
            : NULL;
    if (record) {
        Pb__JobStatus *status = message_new(search->arena, &pb__job_status__descriptor);
        status->record = record;
        message_append(search->arena, search->list, jobs, status);
    }
    return search->page->total < search->wanted;
}

static bool keeps_all(const struct job_filter *filter)
{
    return !filter->states && !filter->user && !filter->queue && !filter->name && !filter->text &&
           !filter->submitted_from && !filter->submitted_before && !filter->ended_from &&
           !filter->ended_before;
}

Pb__JobList *master_list_jobs(const struct master *master, const struct job_filter *filter,
                              struct job_page *page, struct arena *arena, struct err *err)
{
    const struct cluster *cluster = &master->cluster;
    const struct caller *viewer = filter->viewer;
    const char *owner = viewer && viewer->role == ROLE_USER ? viewer->subject : NULL;
    bool total_is_known = !owner && keeps_all(filter);
    struct search search = {
        filter,
        page,
        .wanted = page->counts && !total_is_known ? UINT64_MAX : page->offset + page->limit,
        .list = message_new(arena, &pb__job_list__descriptor),
        .arena = arena,
    };
    page->total = 0;
    for (size_t i = cluster->jobs.count; i-- > 0;) {
        const struct cluster_job *job = cluster->jobs.items[i];
        struct job_facts facts = job_facts_of(job->record);
        if ((master->store && job_state_is_final(facts.state)) ||
            (viewer && !caller_may_read_job(viewer, job->record->submission)) ||
            !consider(&search, &facts))
            continue;
        Pb__JobStatus *status = cluster_job_status(cluster, job, arena);
        status->record = job_record_brief(job->record, arena);
        message_append(arena, search.list, jobs, status);
    }
    uint64_t in_memory = page->total;
    bool wants_ended = !filter->states || filter->states & ENDED_STATES;
    if (master->store && wants_ended &&
        store_scan_ended(master->store, owner, consider_stored, &search, err) < 0)
        return NULL;
    if (total_is_known)
        page->total = in_memory + master->history.extent.jobs;
    return search.list;
}

static int compare_submissions(const void *a, const void *b)
{
    const Pb__JobRecord *first = (*(Pb__JobStatus *const *)a)->record,
                        *second = (*(Pb__JobStatus *const *)b)->record;
    if (first->submitted_ms != second->submitted_ms)
        return first->submitted_ms < second->submitted_ms ? -1 : 1;
    return strverscmp(first->submission->job, second->submission->job);
}

void job_list_sort_oldest_first(Pb__JobList *list)
{
    if (list->n_jobs)
        qsort(list->jobs, list->n_jobs, sizeof *list->jobs, compare_submissions);
}

void on_list_jobs(struct rpc_call *call)
{
    struct job_filter filter = { .viewer = &call->caller };
    struct job_page all = { .limit = UINT64_MAX };
    struct err err;
    Pb__JobList *list = master_list_jobs(call->owner, &filter, &all, &call->arena, &err);
    if (!list) {
        rpc_fail(call, &err);
        return;
    }
    job_list_sort_oldest_first(list);
    list->status_url = (char *)((struct master *)call->owner)->options->status.url;
    rpc_reply(call, &list->base);
}
