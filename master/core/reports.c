/* A job of several steps has one report: the latest step's, with what the earlier ones add to it.
 */
#include "base/counters.h"
#include "master/core/internal.h"

#define MOST_FINDINGS 100
#define MOST_LEFT_OUT 1000
#define MOST_COUNTERS 100000 /* each step has the master sort and store them all again */
#define MOST_BYTES (16 * MIB)

/* A repeated step has the same problems each round: their costs add up. */
static void add_findings(Pb__JobReport *sum, const Pb__JobReport *report, struct arena *arena)
{
    for (size_t i = 0; i < min_u64(report->n_findings, MOST_FINDINGS); i++) {
        const Pb__Finding *finding = report->findings[i];
        size_t same = 0;
        while (same < sum->n_findings && strcmp(sum->findings[same]->advice, finding->advice) != 0)
            same++;
        if (same < sum->n_findings)
            sum->findings[same]->cost_ms += finding->cost_ms;
        else if (same < MOST_FINDINGS)
            message_append(arena, sum, findings, message_clone(arena, &finding->base));
    }
}

static int compare_names(const void *a, const void *b)
{
    const Pb__NamedCounter *first = *(Pb__NamedCounter *const *)a,
                           *second = *(Pb__NamedCounter *const *)b;
    int order = strcmp(first->group, second->group);
    return order ? order : strcmp(first->name, second->name);
}

/* Names are added in order, as each would otherwise move all of those after it. */
static Pb__Counters *sum_of_counters(const Pb__JobReport *const *reports, size_t count,
                                     struct arena *arena)
{
    struct counters counters = { 0 };
    Pb__Counters all = PB__COUNTERS__INIT;
    for (size_t i = 0; i < count; i++) {
        Pb__Counters own = reports[i]->counters ? *reports[i]->counters : (Pb__Counters){ 0 };
        while (own.n_named)
            message_append(arena, &all, named, own.named[--own.n_named]);
        counters_add_message(&counters, &own, 1);
    }
    if (all.n_named)
        qsort(all.named, all.n_named, sizeof *all.named, compare_names);
    counters_add_message(&counters, &all, 1);
    Pb__Counters *sum = counters_to_message(&counters, arena);
    counters_free(&counters);
    return sum;
}

Pb__JobReport *reports_combine(const Pb__JobReport *earlier, const Pb__JobReport *latest,
                               struct arena *arena)
{
    Pb__JobReport *sum = message_clone(arena, &latest->base);
    if (!earlier)
        return sum;
    sum->n_findings = sum->n_left_out = 0;
    const Pb__JobReport *reports[] = { earlier, latest };
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        for (size_t j = 0; j < reports[i]->n_left_out && sum->n_left_out < MOST_LEFT_OUT; j++)
            message_append(arena, sum, left_out,
                           message_clone(arena, &reports[i]->left_out[j]->base));
        add_findings(sum, reports[i], arena);
    }
    sum->counters = sum_of_counters(reports, COUNT_OF(reports), arena);
    return sum;
}

int reports_check_sum(const Pb__JobReport *sum, struct err *err)
{
    if ((!sum->counters || sum->counters->n_named <= MOST_COUNTERS) &&
        pb__job_report__get_packed_size(sum) <= MOST_BYTES)
        return 0;
    return err_set(
        err, ERR_INVALID,
        "its steps are past the limit of %d counters, or %d MB of counters and failures; "
        "use the same counters in each round",
        MOST_COUNTERS, (int)(MOST_BYTES / MIB));
}
