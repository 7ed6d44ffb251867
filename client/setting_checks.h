/* Settings that a job could take, but not as their author meant. */
#pragma once

#include "base/settings.h"

/* For any command. Under Hadoop's rules, a slip that Hadoop lets pass draws only a note. */
int setting_checks_find_slips(const struct settings *settings, struct err *err);
/* For a job: fails if it asks for what weft does not do. */
int setting_checks_refuse_absent(const struct settings *settings, struct err *err);
