/* hadoop jar, yarn jar and mapred streaming */
#include "base/file.h"
#include "client/hadoop/records.h"
#include "client/hadoop/tools.h"
#include "client/report.h"
#include "client/streaming.h"

#define LOGGER "streaming.StreamJob"
#define MAIN_CLASSES "org.apache.hadoop.streaming."
#define BAD_PATH_STATUS 5

static void print_warning(const char *text)
{
    record_print("WARN", LOGGER, "%s", text);
}

int hadoop_streaming(const struct invocation *invocation, struct err *err)
{
    report_divert_notes(print_warning);
    char *output = NULL;
    int status = streaming_run(invocation, &progress_hadoop, &output, err);
    if (output)
        record_print("INFO", LOGGER, "Output directory: %s", output);
    free(output);
    if (status == 0)
        return 0;
    if (status < 0) {
        record_print("ERROR", LOGGER, "Error Launching job : %s", err->text);
        bool is_path =
            text_starts_with(err->text, "input: ") || text_starts_with(err->text, "output ");
        status = is_path ? BAD_PATH_STATUS : 1;
    } else {
        record_print("ERROR", LOGGER, "Job not successful!");
    }
    (void)fprintf(stderr, "Streaming Command Failed!\n");
    return status;
}

int hadoop_jar(const struct invocation *invocation, struct err *err)
{
    struct invocation rest = *invocation;
    const char *jar = *rest.arguments++;
    if (!jar)
        return err_set(err, ERR_INVALID, "usage: jar hadoop-streaming.jar ARGUMENTS");
    if (strcmp(jar, "--help") == 0)
        return hadoop_streaming(invocation, err);
    if (!strstr(path_name(jar), "streaming") || !text_ends_with(jar, ".jar"))
        return err_set(err, ERR_INVALID,
                       "cannot run %s: this is weft, which runs no Java. It takes a jar named like "
                       "hadoop-streaming.jar for a streaming job; `weft run --help` lists its own "
                       "wordcount, grep, sort, terasort and other jobs",
                       jar);
    if (*rest.arguments && text_starts_with(*rest.arguments, MAIN_CLASSES))
        rest.arguments++;
    return hadoop_streaming(&rest, err);
}
