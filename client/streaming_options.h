/* The command line of `weft streaming`, as typed. */
#pragma once

#include "client/submit.h"

struct streaming_options {
    text_list inputs, files, file_lists, archive_lists, variables;
    text_list definitions, late_definitions, xml_files;
    const char *output, *mapper, *combiner, *reducer, *reducers, *io;
    const char *input_format, *input_reader, *output_format, *partitioner;
    const char *file_system, *job_tracker, *jars, *tokens, *map_debug, *reduce_debug;
    bool lazy_output, total_order, verbose;
};

/* Starts the session, and fills `options` and the style of `request`. */
int streaming_options_parse(struct streaming_options *options, struct job_request *request,
                            struct session *session, char **arguments, struct err *err);
void streaming_options_free(struct streaming_options *options);
