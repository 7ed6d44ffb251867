/* A job of several steps has one report: the latest step's, with what the earlier ones add to it.
 */
#include "base/counters.h"
#include "master/core/internal.h"

/* A repeated step has the same problems each round: their costs add up. */
static void add_findings(Pb__JobReport *sum, const Pb__JobReport *report, struct arena *arena)
{
    for (size_t i = 0; i < report->n_findings; i++) {
        const Pb__Finding *finding = report->findings[i];
        size_t same = 0;
        while (same < sum->n_findings && strcmp(sum->findings[same]->advice, finding->advice) != 0)
            same++;
        if (same < sum->n_findings)
            sum->findings[same]->cost_ms += finding->cost_ms;
        else
            message_append(arena, sum, findings, message_clone(arena, &finding->base));
    }
}

Pb__JobReport *reports_combine(const Pb__JobReport *earlier, const Pb__JobReport *latest,
                               struct arena *arena)
{
    Pb__JobReport *sum = message_clone(arena, &latest->base);
    if (!earlier)
        return sum;
    sum->n_findings = sum->n_left_out = 0;
    struct counters counters = { 0 };
    const Pb__JobReport *reports[] = { earlier, latest };
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        if (reports[i]->counters)
            counters_add_message(&counters, reports[i]->counters, 1);
        for (size_t j = 0; j < reports[i]->n_left_out; j++)
            message_append(arena, sum, left_out,
                           message_clone(arena, &reports[i]->left_out[j]->base));
        add_findings(sum, reports[i], arena);
    }
    sum->counters = counters_to_message(&counters, arena);
    counters_free(&counters);
    return sum;
}
