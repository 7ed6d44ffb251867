/* Finds the table row that a user named, by weft's name or by the Hadoop class that does the same.
 * Set `typed`, try each row, and fail if none matched. */
#pragma once

#include "base/err.h"

struct class_search {
    const char *typed;
    char choices[768];
};

/* `name` matches in any letter case; `hadoop_class` bare or in any package of Hadoop's.
 * Either may be NULL. */
bool class_search_try(struct class_search *search, const char *name, const char *hadoop_class);
/* Names what was typed and the rows that were tried. `what` is like "input format". */
void class_search_fail(const struct class_search *search, const char *what, struct err *err);
