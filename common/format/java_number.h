/* Numbers as Java prints them. Each function appends to `out`. */
#pragma once

#include "base/buf.h"

void java_print_long(int64_t number, struct buf *out);
/* The fewest digits that read back as the number: 3.0, 0.001, 1.0E7, 9.765625E-4, NaN. */
void java_print_double(double number, struct buf *out);
void java_print_float(float number, struct buf *out);
