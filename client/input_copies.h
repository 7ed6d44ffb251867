/* Remarks on inputs that are likely to count the same records twice, or to be no data. */
#pragma once

#include "format/inputs.h"

/* At most one note of each kind. Reorders the list's origins. */
void input_copies_report(struct input_list *list);
