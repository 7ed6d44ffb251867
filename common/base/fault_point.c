#include "base/fault_point.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/mem.h"

static void raise_if_armed(const char *dir, const char *name, const char *suffix, int signal_number)
{
    char *armed = xasprintf("%s/%s.%s", dir, name, suffix);
    char *reached = xasprintf("%s/%s.reached.%d", dir, name, getpid());
    if (rename(armed, reached) == 0)
        (void)raise(signal_number);
    free(armed);
    free(reached);
}

void fault_point(const char *name)
{
    const char *dir = getenv("WEFT_FAULTS");
    if (!dir)
        return;
    raise_if_armed(dir, name, "stop", SIGSTOP);
    raise_if_armed(dir, name, "kill", SIGKILL);
}
