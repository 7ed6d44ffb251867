/* Named moments at which tests can stop or kill a process. docs/failures.md lists them.
 *
 * WEFT_FAULTS names a directory. If it holds a file "NAME.stop" or "NAME.kill", the first process
 * to reach that point takes the file, and sends itself SIGSTOP or SIGKILL. The file becomes
 * "NAME.reached.PID". */
#pragma once

void fault_point(const char *name);
