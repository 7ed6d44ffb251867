/* weft under the names hadoop, mapred, yarn and hdfs. */
#pragma once

#include "client/commands.h"

bool hadoop_is_tool(const char *program_name);
/* Returns the exit status, having printed any error. */
int hadoop_run_tool(const char *program_name, const char *version,
                    const struct invocation *invocation);

/* Their commands. */
command_fn hadoop_jar, hadoop_streaming, mapred_job, yarn_application, yarn_logs, yarn_node;
