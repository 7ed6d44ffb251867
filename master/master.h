/* The master: takes jobs, stages their resources, and hands out containers through heartbeats. */
#pragma once

#include "net/daemons.h"

int master_run(const struct master_options *options, struct err *err);
