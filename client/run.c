/* weft run */
#include "base/file.h"
#include "client/compile.h"
#include "client/job_steps.h"
#include "client/report_file.h"
#include "client/submit.h"
#include "job/loader.h"

struct run_command {
    struct session session;
    struct job_request request;
    text_list assignments, files;
    text_list job_options;      /* names and arguments in turn */
    const struct weft_job *job; /* NULL if the command line names none */
    const char *library;        /* the shared object that it came from, if any */
    const char *operand_name; /* for usage: the argument of its operand_option and a space, or "" */
};

static const char *describe_built_ins(struct arena *arena)
{
    const char *about =
        "Runs a job, and exits 0 once its output is published. OUTPUT is a new directory.\n"
        "With no master named, the job runs on a private cluster on this machine.\n"
        "`weft run JOB --help` adds the job's own options.\n\n"
        "JOB is a .c file written against weft/job.h, a .so file made from one, or:";
    size_t count;
    const struct weft_job *const *jobs = job_built_ins(&count);
    for (size_t i = 0; i < count; i++)
        about = arena_printf(arena, "%s\n  %-14s%s", about, jobs[i]->name, jobs[i]->summary);
    return about;
}

static int load_job(struct run_command *run, const char *typed, struct err *err)
{
    struct arena *arena = &run->session.arena;
    Pb__JobSpec *spec = &run->request.spec;
    spec->program = (char *)path_name(typed);
    if (text_ends_with(typed, ".c")) {
        spec->program = arena_printf(arena, "%s.so", spec->program);
        if (!(run->library = compile_job(typed, arena, err)))
            return -1;
    } else if (job_is_shared_object(typed)) {
        run->library = typed;
    }
    run->job = job_load(run->library ? run->library : typed, typed, err);
    run->request.name = run->job && run->job->name ? run->job->name : path_name(typed);
    return run->job ? 0 : -1;
}

static void add_job_to_command_line(struct run_command *run, struct command_line *line)
{
    struct arena *arena = &run->session.arena;
    const struct weft_job *job = run->job;
    size_t count = 0;
    while (job->options && job->options[count].name)
        count++;
    struct option *options = arena_array(arena, struct option, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct weft_option *given = &job->options[i];
        const char *long_name = strstr(given->name, ", ");
        options[i] = (struct option){ long_name ? long_name + 2 : given->name, given->argument,
                                      given->help ? given->help : "", .in_order = &run->job_options,
                                      .letter = long_name ? given->name[1] : '\0' };
        if (job->operand_option && strcmp(options[i].name, job->operand_option) == 0)
            run->operand_name = arena_printf(arena, "%s ", given->argument);
    }
    line->options[1] = line->options[0];
    line->options[0] = options;
    line->about =
        arena_printf(arena, "%s: %s", run->request.name, job->summary ? job->summary : "a job");
    line->example = job->example ? job->example : line->example;
}

static int configure_job(struct run_command *run, struct err *err)
{
    Pb__JobSpec *spec = &run->request.spec;
    struct session *session = &run->session;
    for (size_t i = 0; i < run->job_options.count; i += 2) {
        Pb__Setting *option = message_new(&session->arena, &pb__setting__descriptor);
        option->name = (char *)run->job_options.items[i];
        option->value = (char *)run->job_options.items[i + 1];
        message_append(&session->arena, spec, options, option);
    }
    if (job_steps_describe(spec, run->job, session, err) < 0)
        return err_wrap(err, "%s", run->request.name);
    if ((spec->generating_maps != 0) == (spec->operands == 0))
        return 0;
    return err_set(err, ERR_INVALID, "%s; usage: weft run %s [OPTIONS] %s%sOUTPUT",
                   spec->operands ? "this job takes no input" : "an argument is missing",
                   session->operands.items[0], run->operand_name,
                   spec->operands ? "" : "INPUT... ");
}

/* Returns the position of the first INPUT among the operands. */
static size_t take_operand_option(struct run_command *run)
{
    const char *name = run->job->operand_option;
    for (size_t i = 0; name && i < run->job_options.count; i += 2)
        if (strcmp(run->job_options.items[i], name) == 0)
            return 1;
    if (!name)
        return 1;
    vec_push(&run->job_options, name);
    vec_push(&run->job_options, run->session.operands.items[1]);
    return 2;
}

static int describe_job(struct run_command *run, struct err *err)
{
    struct session *session = &run->session;
    struct job_request *request = &run->request;
    const text_list *operands = &session->operands;
    if (job_request_set(session, &run->assignments, err) < 0)
        return -1;
    for (size_t i = take_operand_option(run); i + 1 < operands->count; i++)
        vec_push(&request->inputs, operands->items[i]);
    request->output = operands->items[operands->count - 1];
    if (job_request_list_inputs(request, session, err) < 0 || configure_job(run, err) < 0 ||
        (run->library && shipment_add(&request->files, run->library, request->spec.program,
                                      &session->arena, err) < 0))
        return -1;
    VEC_EACH (list, &run->files)
        if (job_request_ship(request, session, *list, err) < 0)
            return -1;
    return 0;
}

static int run_job(struct run_command *run, const struct invocation *invocation, struct err *err)
{
    struct job_request *request = &run->request;
    const struct option options[] = {
        { "-D", "NAME=VALUE", "a setting; `weft settings` lists them", .list = &run->assignments },
        { "--files", "PATH[#NAME],...", "ship to the tasks' working directory",
          .list = &run->files },
        { "--detach", NULL, "print the job's id and return", .flag = &request->detach },
        { "--counters", NULL, "print the counters at the end", .flag = &request->style.counters },
        { "--explain", NULL, "print where the time went, and what to tune",
          .flag = &request->style.explain },
        { "--json", NULL, "print the final status as JSON", .flag = &request->style.json },
        REPORT_FILE_OPTION(&request->style.report_file),
        { "--quiet", NULL, "print no progress", .flag = &request->style.quiet },
        { 0 },
    };
    struct command_line line = {
        .name = "weft run",
        .usage = "JOB [OPTIONS] INPUT... OUTPUT",
        .about = describe_built_ins(&run->session.arena),
        .example = "weft run sort -D mapreduce.job.reduces=4 logs/ sorted",
        .options = { options },
        .least_operands = 2,
        .most_operands = SIZE_MAX,
    };
    /* The job has options of its own, so it is found before the rest is parsed. */
    const char *typed = session_first_operand(&run->session, line, invocation->arguments);
    if (typed && load_job(run, typed, err) < 0)
        return -1;
    if (typed)
        add_job_to_command_line(run, &line);
    if (session_start(&run->session, line, invocation->arguments, err) < 0 ||
        describe_job(run, err) < 0)
        return -1;
    return job_request_run(request, &run->session, invocation->daemons, err);
}

int command_run(const struct invocation *invocation, struct err *err)
{
    struct run_command run = { .request.spec = PB__JOB_SPEC__INIT, .operand_name = "" };
    int status = run_job(&run, invocation, err);
    vec_free(&run.assignments);
    vec_free(&run.files);
    vec_free(&run.job_options);
    job_request_free(&run.request);
    session_free(&run.session);
    return status;
}
