/* weft job explain */
#pragma once

#include "monitor/explanation.h"

/* Where the job's time went, and its findings, on standard output. */
void explain_print(const Pb__JobRecord *record);
/* One line on standard error for each finding that cost the job much time, and for a step that ran
 * out of rounds. */
void explain_briefly(const Pb__JobRecord *record);
