/* weft run */
#include "base/file.h"
#include "client/submit.h"
#include "engine/job_loader.h"

static const char *describe_jobs(struct arena *arena)
{
    const char *about =
        "Runs a job, and exits 0 once its output is published. OUTPUT is a new directory.\n"
        "With no master named, the job runs on a private cluster on this machine.\n\n"
        "JOB is a shared object built against weft/job.h, or one of:";
    size_t count;
    const struct weft_job *const *jobs = job_built_ins(&count);
    for (size_t i = 0; i < count; i++)
        about = arena_printf(arena, "%s\n  %-12s%s", about, jobs[i]->name, jobs[i]->summary);
    return about;
}

static int choose_program(struct job_request *request, struct session *session, const char *typed,
                          struct err *err)
{
    const struct weft_job *job = job_load(typed, err);
    if (!job)
        return -1;
    request->spec.program = (char *)path_name(typed);
    request->spec.total_order = job->total_order;
    request->spec.folds = job->fold != NULL;
    request->name = job->name ? job->name : request->spec.program;
    if (!job_is_shared_object(typed))
        return 0;
    return shipment_add(&request->files, typed, request->spec.program, &session->arena, err);
}

static int describe_job(struct job_request *request, struct session *session,
                        const text_list *assignments, const text_list *files, struct err *err)
{
    const text_list *operands = &session->operands;
    if (job_request_set(session, assignments, err) < 0 ||
        choose_program(request, session, operands->items[0], err) < 0)
        return -1;
    for (size_t i = 1; i + 1 < operands->count; i++)
        vec_push(&request->inputs, operands->items[i]);
    request->output = operands->items[operands->count - 1];
    VEC_EACH (list, files)
        if (job_request_ship(request, session, *list, err) < 0)
            return -1;
    return 0;
}

int command_run(const struct invocation *invocation, struct err *err)
{
    struct session session = { 0 };
    struct job_request request = { .spec = PB__JOB_SPEC__INIT };
    text_list assignments = { 0 }, files = { 0 };
    const struct option options[] = {
        { "-D", "NAME=VALUE", "a setting; `weft settings` lists them", .list = &assignments },
        { "--files", "PATH[#NAME],...", "ship to the tasks' working directory", .list = &files },
        { "--detach", NULL, "print the job's id and return", .flag = &request.detach },
        { "--counters", NULL, "print the counters at the end", .flag = &request.style.counters },
        { "--json", NULL, "print the final status as JSON", .flag = &request.style.json },
        { "--quiet", NULL, "print no progress", .flag = &request.style.quiet },
        { 0 },
    };
    struct command_line line = {
        .name = "weft run",
        .usage = "JOB [OPTIONS] INPUT... OUTPUT",
        .about = describe_jobs(&session.arena),
        .example = "weft run sort -D mapreduce.job.reduces=4 logs/ sorted",
        .options = { options },
        .least_operands = 3,
        .most_operands = SIZE_MAX,
    };
    int status = session_start(&session, line, invocation->arguments, err) < 0 ||
                         describe_job(&request, &session, &assignments, &files, err) < 0
                     ? -1
                     : job_request_run(&request, &session, invocation->daemons, err);
    vec_free(&assignments);
    vec_free(&files);
    job_request_free(&request);
    session_free(&session);
    return status;
}
