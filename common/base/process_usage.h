/* What other processes have used, as /proc tells it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The processor time of the descendants of `pid` that are alive now. */
uint64_t process_descendants_cpu_ms(pid_t pid);
