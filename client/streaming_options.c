#include "client/streaming_options.h"

#include "client/report.h"
#include "client/report_file.h"

static void remark_on_unused(const struct streaming_options *options)
{
    if (options->job_tracker && strcmp(options->job_tracker, "local") != 0)
        report_note("-jt has no effect: --master names the cluster");
    if (options->jars || options->tokens)
        report_note("%s has no effect: weft runs no Java",
                    options->jars ? "-libjars" : "-tokenCacheFile");
    if (options->map_debug || options->reduce_debug)
        report_note("%s has no effect: `weft job replay` runs a failed task again",
                    options->map_debug ? "-mapdebug" : "-reducedebug");
}

int streaming_options_parse(struct streaming_options *options, struct job_request *request,
                            struct session *session, char **arguments, struct err *err)
{
    struct streaming_options *o = options;
    const struct option table[] = {
        { "-input", "PATH...", "files, directories or globs, also with commas between",
          .list = &o->inputs, .takes_more = true },
        { "-output", "DIR", "a directory that does not exist yet", .text = &o->output },
        { "-mapper", "COMMAND", "or a class; default: pass the records on", .text = &o->mapper },
        { "-combiner", "COMMAND", "or a class", .text = &o->combiner },
        { "-reducer", "COMMAND", "or a class, aggregate or NONE", .text = &o->reducer },
        { "-numReduceTasks", "N", "default 1; with 0 the maps write the output",
          .text = &o->reducers },
        { "-files", "PATH[#NAME],...", "ship to the commands' working directory",
          .list = &o->file_lists },
        { "-archives", "PATH[#NAME],...", "the same, unpacked", .list = &o->archive_lists },
        { "-file", "PATH...", "the same as -files, for plain paths", .list = &o->files,
          .takes_more = true },
        { "-cmdenv", "NAME=VALUE", "a variable for the commands", .list = &o->variables },
        { "-D", "NAME=VALUE", "a setting; `weft settings` lists them", .list = &o->definitions },
        { "-conf", "FILE", "settings in Hadoop's XML", .list = &o->xml_files },
        { "-io", "FORMAT", "text, keyonlytext, rawbytes or typedbytes", .text = &o->io },
        { "-inputformat", "CLASS", "default TextInputFormat", .text = &o->input_format },
        { "-inputreader", "SPEC", "StreamXmlRecordReader,begin=MARK,end=MARK",
          .text = &o->input_reader },
        { "-outputformat", "CLASS", "default TextOutputFormat", .text = &o->output_format },
        { "-partitioner", "CLASS", "default HashPartitioner", .text = &o->partitioner },
        { "-totalOrder", NULL, "sample the keys, so that the parts are in order too",
          .flag = &o->total_order },
        { "-lazyOutput", NULL, "write no empty part files", .flag = &o->lazy_output },
        { "-verbose", NULL, "print the job's settings", .flag = &o->verbose },
        { "--detach", NULL, "print the job's id and return", .flag = &request->detach },
        { "--json", NULL, "print the final status as JSON", .flag = &request->style.json },
        REPORT_FILE_OPTION(&request->style.report_file),
        { "--quiet", NULL, "print no progress and no counters", .flag = &request->style.quiet },
        /* Older names, and options that need Hadoop. */
        { "-jobconf", "NAME=VALUE", .list = &o->late_definitions },
        { "-additionalconfspec", "FILE", .list = &o->xml_files },
        { "-cacheFile", "PATH#NAME", .list = &o->file_lists, .takes_more = true },
        { "-cacheArchive", "PATH#NAME", .list = &o->archive_lists, .takes_more = true },
        { "-background", .flag = &request->detach },
        { "-debug", .flag = &o->verbose },
        { "-fs", "URI", .text = &o->file_system },
        { "-dfs", "URI", .text = &o->file_system },
        { "-jt", "HOST:PORT", .text = &o->job_tracker },
        { "-libjars", "PATH,...", .text = &o->jars },
        { "-tokenCacheFile", "FILE", .text = &o->tokens },
        { "-mapdebug", "COMMAND", .text = &o->map_debug },
        { "-reducedebug", "COMMAND", .text = &o->reduce_debug },
        { 0 },
    };
    struct command_line line = {
        .name = "weft streaming",
        .usage = "-input PATH -output DIR [-mapper COMMAND] [-reducer COMMAND] [OPTIONS]",
        .about = "Runs a Hadoop Streaming job, and exits 0 once its output is published.\n"
                 "With no master named, the job runs on a private cluster on this machine.",
        .example = "weft streaming -files map.py,reduce.py -input logs/ -output totals \\\n"
                   "    -mapper 'python3 map.py' -reducer 'python3 reduce.py'",
        .options = { table },
        .as_hadoop = true,
    };
    if (session_start(session, line, arguments, err) < 0)
        return -1;
    if (!o->inputs.count || !o->output)
        return err_set(err, ERR_INVALID, "%s is missing; usage: %s %s",
                       o->inputs.count ? "-output" : "-input", line.name, line.usage);
    request->style.counters = !request->style.quiet;
    remark_on_unused(o);
    return 0;
}

void streaming_options_free(struct streaming_options *options)
{
    text_list *lists[] = { &options->inputs,           &options->files,     &options->file_lists,
                           &options->archive_lists,    &options->variables, &options->definitions,
                           &options->late_definitions, &options->xml_files };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_free(lists[i]);
}
