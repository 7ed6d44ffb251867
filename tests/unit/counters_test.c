#include "base/counters.h"
#include "tests/unit/support.h"

START_TEST(no_message_takes_a_counter_out_of_range)
{
    Pb__Counters message = PB__COUNTERS__INIT;
    message.values = (int64_t[]){ INT64_MAX, INT64_MIN, 7 };
    message.n_values = 3;
    ck_assert_int_eq(counter_value(&message, 0), COUNTER_MAX_VALUE);
    struct counters sum = { 0 };
    for (size_t i = 0; i < 20; i++)
        counters_add_message(&sum, &message, 1);
    ck_assert_int_eq(sum.values[0], COUNTER_MAX_VALUE);
    ck_assert_int_eq(sum.values[1], -COUNTER_MAX_VALUE);
    counters_add_message(&sum, &message, -1);
    ck_assert_int_eq(sum.values[2], 133);
    counters_free(&sum);
}

SUITE("counters", no_message_takes_a_counter_out_of_range)
