/* PageRank, as a chain of three steps of which the second repeats.
 *
 *     weft run examples/pagerank.c LINKS RANKS
 *
 * Each input line is a link, "from<TAB>to". Each output line is "page<TAB>rank", the highest first.
 * Between steps a line is "page<TAB>rank<TAB>to<TAB>to...". */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/job.h>

#define DAMPING 0.85
#define SETTLED 1e-6 /* a rank that moves less than this */

static struct weft_buffer scratch;

/* Cuts the first field off `rest`. */
static struct weft_bytes take_field(struct weft_bytes *rest)
{
    const char *tab = memchr(rest->data, '\t', rest->size);
    struct weft_bytes field = { rest->data, tab ? (size_t)(tab - rest->data) : rest->size };
    size_t used = field.size + (tab != NULL);
    *rest = (struct weft_bytes){ rest->data + used, rest->size - used };
    return field;
}

static double take_rank(struct weft_bytes *rest)
{
    struct weft_bytes field = take_field(rest);
    char text[32];
    (void)snprintf(text, sizeof text, "%.*s", (int)field.size, field.data);
    return strtod(text, NULL);
}

static void emit_page(struct weft_task *task, struct weft_bytes page, double rank,
                      struct weft_bytes links)
{
    char text[32];
    (void)snprintf(text, sizeof text, links.size ? "%.12g\t" : "%.12g", rank);
    struct weft_buffer value = { 0 };
    weft_append(&value, weft_text(text));
    weft_append(&value, links);
    weft_emit(task, page, weft_contents(&value));
    weft_buffer_free(&value);
}

/* Step 3: order by rank. */

static void order_map(struct weft_task *task, const struct weft_record *record)
{
    struct weft_bytes rest = record->value, page = take_field(&rest);
    scratch.size = 0;
    weft_key_add_double(&scratch, take_rank(&rest), WEFT_DESCENDING);
    weft_append(&scratch, page);
    weft_emit(task, weft_contents(&scratch), WEFT_EMPTY);
}

static void order_reduce(struct weft_task *task, struct weft_bytes key)
{
    double rank = weft_key_take_double(&key, WEFT_DESCENDING);
    emit_page(task, key, rank, WEFT_EMPTY);
}

static const struct weft_job order = { .map = order_map,
                                       .reduce = order_reduce,
                                       .total_order = true };

/* Step 2: each page shares its rank among those it links to. A value is a share, or "=" and the
 * rest of the page's own line. */

struct share {
    char mark;
    char amount[sizeof(double)];
};

static void rank_map(struct weft_task *task, const struct weft_record *record)
{
    struct weft_bytes rest = record->value, page = take_field(&rest);
    scratch.size = 0;
    weft_append(&scratch, weft_text("="));
    weft_append(&scratch, rest);
    weft_emit(task, page, weft_contents(&scratch));

    double amount = take_rank(&rest), links = 0;
    for (struct weft_bytes counted = rest; counted.size; links++)
        take_field(&counted);
    struct share share = { .mark = '+' };
    amount /= links ? links : 1;
    memcpy(share.amount, &amount, sizeof amount);
    while (rest.size)
        weft_emit(task, take_field(&rest), WEFT_BYTES_OF(share));
}

static void rank_reduce(struct weft_task *task, struct weft_bytes page)
{
    double rank = 1 - DAMPING;
    scratch.size = 0;
    for (struct weft_bytes value; weft_next_value(task, &value);) {
        double amount;
        if (value.data[0] == '=') {
            weft_append(&scratch, (struct weft_bytes){ value.data + 1, value.size - 1 });
        } else {
            memcpy(&amount, value.data + 1, sizeof amount);
            rank += DAMPING * amount;
        }
    }
    struct weft_bytes links = weft_contents(&scratch);
    if (fabs(rank - take_rank(&links)) > SETTLED)
        weft_count(task, "PageRank", "Ranks that moved", 1);
    emit_page(task, page, rank, links);
}

static const struct weft_job rank = {
    .map = rank_map,
    .reduce = rank_reduce,
    .repeat_while = "Ranks that moved",
    .most_rounds = 200, /* DAMPING to that power is below the precision of a rank */
    .next = &order,
};

/* Step 1: gather each page's links. */

static void link_map(struct weft_task *task, const struct weft_record *record)
{
    struct weft_bytes rest = record->value, from = take_field(&rest), to = take_field(&rest);
    if (!record->value.size)
        return;
    if (!from.size || !to.size || rest.size)
        weft_reject(task, "a link is two pages with a tab between them");
    weft_emit(task, from, to);
    weft_emit(task, to, WEFT_EMPTY); /* so that a page without links of its own is listed */
}

static void link_reduce(struct weft_task *task, struct weft_bytes page)
{
    scratch.size = 0;
    for (struct weft_bytes to; weft_next_value(task, &to);) {
        if (to.size && scratch.size)
            weft_append(&scratch, weft_text("\t"));
        weft_append(&scratch, to);
    }
    emit_page(task, page, 1, weft_contents(&scratch));
}

WEFT_JOB(.name = "pagerank", .summary = "rank pages by the links to them", .map = link_map,
         .reduce = link_reduce, .next = &rank);
