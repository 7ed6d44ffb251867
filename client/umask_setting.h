/* Hadoop's umask setting. */
#pragma once

#include "base/settings.h"

/* Adds it, if given, to this process's umask. It takes nothing from a file's owner. */
int umask_setting_apply(const struct settings *settings, struct err *err);
