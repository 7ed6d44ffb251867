#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "client/commands.h"
#include "client/hadoop/tools.h"
#include "job/loader.h"
#include "master/master.h"
#include "worker/worker.h"

static int command_app_master(const struct invocation *invocation, struct err *err)
{
    (void)invocation;
    return app_master_run(err);
}

static int command_task(const struct invocation *invocation, struct err *err)
{
    (void)invocation;
    return task_container_run(err);
}

static const struct command {
    const char *name;
    command_fn *run;
    const char *summary; /* NULL for those that only workers run */
} commands[] = {
    { "run", command_run, "run a built-in job or your own" },
    { "streaming", command_streaming, "run a Hadoop Streaming job: any programs, through pipes" },
    { "fs", command_fs, "list, read, copy and remove files, as `hadoop fs` does" },
    { "job", command_job, "list, watch and kill a cluster's jobs" },
    { "node", command_node, "list and drain a cluster's workers" },
    { "ui", command_ui, "print a link to a cluster's web pages" },
    { "init", command_init, "write a new cluster's secret and settings" },
    { "master", command_master, "run a cluster's master" },
    { "worker", command_worker, "run a worker" },
    { "token", command_token, "create, list and revoke a cluster's tokens" },
    { "settings", command_settings, "list the settings" },
    { "appmaster", command_app_master, NULL },
    { "task", command_task, NULL },
};

static void print_usage(FILE *out)
{
    (void)fprintf(out,
                  "Usage: weft COMMAND [ARGUMENTS]\n\nMapReduce, on one machine or a cluster.\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].summary)
            (void)fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    (void)fprintf(
        out, "\n`weft COMMAND --help` says more, and `weft --version` gives the version. Example:\n"
             "  weft run wordcount book.txt counts\n");
}

static int refuse_unknown(const char *name, struct err *err)
{
    size_t job_count;
    const struct weft_job *const *jobs = job_built_ins(&job_count);
    for (size_t i = 0; i < job_count; i++)
        if (strcmp(name, jobs[i]->name) == 0)
            return err_set(err, ERR_INVALID, "%s is a job: write `weft run %s`", name, name);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].summary && text_is_near(name, commands[i].name))
            return err_set(err, ERR_INVALID, "unknown command '%s'; did you mean %s?", name,
                           commands[i].name);
    return err_set(err, ERR_INVALID, "unknown command '%s'; `weft --help` lists them", name);
}

static int dispatch(char **argv, struct err *err)
{
    static const struct daemons daemons = { master_run, worker_run };
    const char *program = path_name(argv[0]), *name = argv[1];
    if (hadoop_is_tool(program))
        return hadoop_run_tool(program, WEFT_VERSION, &(struct invocation){ argv + 1, &daemons });
    bool asks_help = !name || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 ||
                     strcmp(name, "help") == 0;
    if (asks_help && !(name && argv[2])) {
        print_usage(name ? stdout : stderr);
        return name ? 0 : 1;
    }
    if (strcmp(name, "--version") == 0 || strcmp(name, "version") == 0)
        return printf("weft " WEFT_VERSION "\n") < 0;
    char *only_help[] = { "--help", NULL };
    struct invocation invocation = { asks_help ? only_help : argv + 2, &daemons };
    if (asks_help)
        name = argv[2];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0 && (commands[i].summary || !asks_help))
            return commands[i].run(&invocation, err);
    return refuse_unknown(name, err);
}

int main(int argc, char **argv)
{
    (void)argc;
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, no child could be waited for */
    (void)umask(umask(077) & 077);  /* nothing works in a directory that its owner cannot use */
    struct err err;
    int status = dispatch(argv, &err);
    if (status >= 0)
        return fflush(stdout) == 0 ? status : 1;
    struct buf line = { 0 };
    text_append_printable(&line, slice_of(err.text));
    (void)fprintf(stderr, "weft: %s\n", buf_text(&line));
    buf_free(&line);
    return 1;
}
