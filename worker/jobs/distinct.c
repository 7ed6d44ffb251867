#include "whole_records.h"

WEFT_JOB(.name = "distinct", .summary = "write each different line once",
         .example = "weft run distinct visitors/ unique", .map = emit_record_as_key,
         .fold = drop_repeat, .reduce = write_key_once);
