/* Settings that a job could take, but not as their author meant. */
#pragma once

#include "base/settings.h"

/* Under Hadoop's rules, a slip that Hadoop lets pass draws only a note. */
int setting_checks_run(const struct settings *settings, struct err *err);
