/* A job's attempts and tasks. Each list is a pass or two over its timeline, a page at a time. */
#include "master/status/status.h"
#include "monitor/job_json.h"

#define KINDS (PB__TASK_KIND__SAMPLE + 1)
#define STATES (PB__ATTEMPT__STATE__KILLED + 1)

typedef void attempt_fn(void *context, const Pb__Attempt *attempt, uint32_t ordinal);

static void each_attempt(struct query *query, attempt_fn *visit, void *context)
{
    uint32_t ordinal = 0;
    uint64_t cursor = 0;
    for (bool more = !err_is_set(&query->err); more;) {
        struct arena arena = { 0 };
        const Pb__Timeline *page =
            timeline_read(query->master, query->record, cursor, &arena, &query->err);
        for (size_t i = 0; page && i < page->n_ended + page->n_running; i++)
            visit(context, i < page->n_ended ? page->ended[i] : page->running[i - page->n_ended],
                  ordinal++);
        more = page && page->more;
        cursor = page ? page->cursor : 0;
        arena_free(&arena);
    }
}

void answer_timeline(struct query *query)
{
    uint64_t cursor = (uint64_t)query_number(query, "cursor", 0, 0, INT64_MAX);
    const Pb__Timeline *page =
        timeline_read(query->master, query->record, cursor, &query->arena, &query->err);
    reply_json(query, page ? timeline_json(query->job->id.text, page) : NULL);
}

/* Bits, by TaskKind and by Attempt.State. None stands for all. */
struct choice {
    unsigned kinds, states;
};

static struct choice query_choice(struct query *query)
{
    const char *kinds[KINDS], *states[STATES];
    for (size_t i = 0; i < KINDS; i++)
        kinds[i] = task_kind_name((Pb__TaskKind)i);
    for (size_t i = 0; i < STATES; i++)
        states[i] = attempt_state_name((Pb__Attempt__State)i);
    return (struct choice){ query_choices(query, "kind", kinds, KINDS),
                            query_choices(query, "state", states, STATES) };
}

static bool is_chosen(struct choice choice, unsigned kind, unsigned state)
{
    return (!choice.kinds || choice.kinds >> kind % KINDS & 1) &&
           (!choice.states || choice.states >> state % STATES & 1);
}

struct attempt_list {
    const char *job, *worker, *task;
    const struct attempt_id *only;
    struct choice choice;
    struct job_page page;
    json_t *items;
};

static void list_attempt(void *context, const Pb__Attempt *attempt, uint32_t ordinal)
{
    (void)ordinal;
    struct attempt_list *list = context;
    struct attempt_id id = attempt_id_of(attempt->id);
    if (is_chosen(list->choice, id.kind, attempt->state) &&
        (!list->only || attempt_id_equal(*list->only, id)) &&
        (!list->worker || strcmp(list->worker, attempt->worker) == 0) &&
        (!list->task || strcmp(list->task, task_name(list->job, id).text) == 0) &&
        page_takes_next(&list->page))
        (void)json_array_append_new(list->items, attempt_json(list->job, attempt));
}

void answer_attempts(struct query *query)
{
    struct attempt_list list = {
        .job = query->job->id.text,
        .worker = query_text(query, "worker"),
        .task = query_text(query, "task"),
        .choice = query_choice(query),
        .page = query_page(query),
        .items = json_array(),
    };
    each_attempt(query, list_attempt, &list);
    reply_page(query, "attempts", list.items, &list.page);
}

void answer_attempt(struct query *query)
{
    struct attempt_id id;
    struct attempt_list list = { query->job->id.text, .only = &id, .page.limit = 1,
                                 .items = json_array() };
    if (attempt_name_parse(query->item, list.job, &id))
        each_attempt(query, list_attempt, &list);
    if (!list.page.total)
        err_format(&query->err, ERR_NOT_FOUND, "%s has no attempt %.80s", list.job, query->item);
    reply_json(query, json_incref(json_array_get(list.items, 0)));
    json_decref(list.items);
}

/* Small, as there is one for each of the job's attempts. */
struct entry {
    uint32_t order[6]; /* its task's step, round, kind and number; then the one that counts last */
    uint32_t state, attempts, place;
};

enum {
    KIND = 2,
    TASK_FIELDS = 4,
    ORDINAL = 5
};

struct task_list {
    const char *job;
    VEC(struct entry) entries;
    size_t next;
    json_t *(*describe)(const char *job, const Pb__Attempt *attempt, uint32_t attempts);
    json_t *items;
};

static void note_attempt(void *context, const Pb__Attempt *attempt, uint32_t ordinal)
{
    struct task_list *list = context;
    const Pb__StepPosition *step = attempt->step;
    uint32_t rank = attempt->state == PB__ATTEMPT__STATE__RUNNING     ? 2
                    : attempt->state == PB__ATTEMPT__STATE__SUCCEEDED ? 1
                                                                      : 0;
    struct entry entry = { { step ? step->index : 0, step ? step->round : 0, attempt->id->kind,
                             attempt->id->task, rank, ordinal },
                           .state = attempt->state };
    vec_push(&list->entries, entry);
}

static int compare_fields(const struct entry *a, const struct entry *b, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        if (a->order[i] != b->order[i])
            return a->order[i] < b->order[i] ? -1 : 1;
    return 0;
}

static int compare_by_task(const void *a, const void *b)
{
    return compare_fields(a, b, 0, ORDINAL + 1);
}

static int compare_by_ordinal(const void *a, const void *b)
{
    return compare_fields(a, b, ORDINAL, ORDINAL + 1);
}

/* Leaves an entry for each task of the page: that of the attempt that counts. */
static void choose_tasks(struct task_list *list, struct choice choice, struct job_page *page)
{
    struct entry *entries = list->entries.items;
    size_t count = list->entries.count, kept = 0;
    if (!count)
        return;
    qsort(entries, count, sizeof *entries, compare_by_task);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (i + 1 < count && compare_fields(&entries[i], &entries[i + 1], 0, TASK_FIELDS) == 0)
            continue;
        entries[i].attempts = (uint32_t)(i + 1 - first);
        entries[i].place = (uint32_t)kept;
        first = i + 1;
        if (is_chosen(choice, entries[i].order[KIND], entries[i].state) && page_takes_next(page))
            entries[kept++] = entries[i];
    }
    list->entries.count = kept;
    qsort(entries, kept, sizeof *entries, compare_by_ordinal);
}

static void describe_if_chosen(void *context, const Pb__Attempt *attempt, uint32_t ordinal)
{
    struct task_list *list = context;
    if (list->next == list->entries.count ||
        list->entries.items[list->next].order[ORDINAL] != ordinal)
        return;
    const struct entry *entry = &list->entries.items[list->next++];
    (void)json_array_set_new(list->items, entry->place,
                             list->describe(list->job, attempt, entry->attempts));
}

static void reply_with_tasks(struct query *query, const char *name, struct choice choice,
                             struct task_list list)
{
    struct job_page page = query_page(query);
    list.job = query->job->id.text;
    list.items = json_array();
    each_attempt(query, note_attempt, &list);
    choose_tasks(&list, choice, &page);
    for (size_t i = 0; i < list.entries.count; i++)
        (void)json_array_append_new(list.items, json_null());
    each_attempt(query, describe_if_chosen, &list);
    vec_free(&list.entries);
    reply_page(query, name, list.items, &page);
}

static json_t *task_json(const char *job, const Pb__Attempt *attempt, uint32_t attempts)
{
    static const char *const shared[] = { "kind",   "task",     "step",   "round",   "state",
                                          "worker", "start_ms", "end_ms", "progress" };
    json_t *counting = attempt_json(job, attempt);
    json_t *task =
        json_pack("{ss sO sI}", "id", task_name(job, attempt_id_of(attempt->id)).text, "attempt",
                  json_object_get(counting, "id"), "attempts", (json_int_t)attempts);
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        (void)json_object_set(task, shared[i], json_object_get(counting, shared[i]));
    json_decref(counting);
    return task;
}

void answer_tasks(struct query *query)
{
    reply_with_tasks(query, "tasks", query_choice(query),
                     (struct task_list){ .describe = task_json });
}

static json_t *reducer_json(const char *job, const Pb__Attempt *attempt, uint32_t attempts)
{
    (void)attempts;
    return attempt_json(job, attempt);
}

void answer_reducers(struct query *query)
{
    struct choice finished = { 1U << PB__TASK_KIND__REDUCE, 1U << PB__ATTEMPT__STATE__SUCCEEDED };
    reply_with_tasks(query, "reducers", finished, (struct task_list){ .describe = reducer_json });
}
