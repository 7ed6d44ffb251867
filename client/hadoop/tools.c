#include "client/hadoop/tools.h"

#include "client/report.h"

/* Clients choose their syntax by the first number that `hadoop version` prints. */
#define HADOOP_VERSION "3.4.2"

enum tool {
    HADOOP = 1,
    MAPRED = 2,
    YARN = 4,
    HDFS = 8,
};

static const struct tool_name {
    const char *name;
    enum tool tool;
    const char *example;
} tools[] = {
    { "hadoop", HADOOP, "fs -ls hdfs:///" },
    { "mapred", MAPRED, "streaming -input logs -output lines -mapper cat -reducer 'wc -l'" },
    { "yarn", YARN, "application -list" },
    { "hdfs", HDFS, "dfs -ls hdfs:///" },
};

static const struct command {
    unsigned tools;
    const char *name;
    command_fn *run;  /* NULL for one that weft does not have */
    const char *text; /* a summary, or what to do instead; NULL for another name */
} commands[] = {
    { HADOOP, "fs", command_fs, "list, read, copy and remove files" },
    { HDFS, "dfs", command_fs, "list, read, copy and remove files" },
    { HADOOP, "dfs", command_fs, NULL },
    { HADOOP | YARN, "jar", hadoop_jar, "run a streaming job: jar hadoop-streaming.jar ARGUMENTS" },
    { MAPRED, "streaming", hadoop_streaming, "run a streaming job" },
    { HADOOP | MAPRED, "job", mapred_job, "list, inspect and kill jobs" },
    { YARN, "application", yarn_application, "list, inspect and kill jobs" },
    { YARN, "app", yarn_application, NULL },
    { YARN, "logs", yarn_logs, "print what a job's tasks wrote to stderr" },
    { YARN, "node", yarn_node, "list the workers" },
    { HADOOP | MAPRED, "distcp", NULL, "copy with `hadoop fs -cp`" },
    { HADOOP | MAPRED | YARN | HDFS, "classpath", NULL, "it runs no Java" },
    { HADOOP | MAPRED, "pipes", NULL,
      "use `mapred streaming`, or write a job in C for `weft run`" },
    { HADOOP | MAPRED | YARN | HDFS, "--config", NULL,
      "set WEFT_CONF to weft's settings file, and pass XML files with -conf after the command" },
    { YARN, "resourcemanager", NULL, "run `weft master`" },
    { YARN, "nodemanager", NULL, "run `weft worker`" },
    { HADOOP | HDFS, "namenode", NULL,
      "it needs none: hdfs:/// is the directory in weft.hdfs.root" },
};

static const struct tool_name *find_tool(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (strcmp(name, tools[i].name) == 0)
            return &tools[i];
    return NULL;
}

bool hadoop_is_tool(const char *program_name)
{
    return find_tool(program_name) != NULL;
}

static void print_usage(FILE *out, const struct tool_name *tool)
{
    (void)fprintf(out,
                  "Usage: %s COMMAND [ARGUMENTS]\n\nThis is weft, answering to Hadoop's commands. "
                  "WEFT_CONF, or WEFT_MASTER and\n"
                  "WEFT_SECRET_FILE, name a cluster; with none, jobs run on this machine.\n\n",
                  tool->name);
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (command->tools & tool->tool && command->run && command->text)
            (void)fprintf(out, "  %-12s %s\n", command->name, command->text);
    (void)fprintf(out, "  %-12s %s\n\nExample:\n  %s %s\n", "version",
                  "the version of Hadoop that it follows", tool->name, tool->example);
}

static int dispatch(const struct tool_name *tool, const char *version, struct invocation invocation,
                    struct err *err)
{
    const char *name = *invocation.arguments++;
    if (name && strcmp(name, "--loglevel") == 0 && *invocation.arguments) {
        invocation.arguments++;
        return dispatch(tool, version, invocation, err);
    }
    if (!name || strcmp(name, "--help") == 0 || strcmp(name, "-help") == 0 ||
        strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(name ? stdout : stderr, tool);
        return !name;
    }
    if (strcmp(name, "version") == 0 || strcmp(name, "--version") == 0)
        return printf("Hadoop " HADOOP_VERSION
                      "\nThis is weft %s, which answers to that version's commands.\n",
                      version) < 0;
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        if (command->tools & tool->tool && strcmp(name, command->name) == 0)
            return command->run ? command->run(&invocation, err)
                                : err_set(err, ERR_INVALID, "this is weft, which has no '%s'; %s",
                                          name, command->text);
    return err_set(
        err, ERR_INVALID,
        "this is weft, which has no '%s' and runs no Java class; `%s --help` lists its commands",
        name, tool->name);
}

int hadoop_run_tool(const char *program_name, const char *version,
                    const struct invocation *invocation)
{
    struct err err;
    int status = dispatch(find_tool(program_name), version, *invocation, &err);
    if (status >= 0)
        return status;
    struct buf line = { 0 };
    buf_printf(&line, "%s: %s\n", program_name, err.text);
    report_text(stderr, &line);
    return 1;
}
