#include "base/sharing.h"

#include "base/text.h"

#define MOST_QUEUES 1000
#define LONGEST_QUEUE_NAME 64

/* Hadoop's queues are all below one called root. */
static const char *without_root(const char *queue)
{
    return text_starts_with(queue, "root.") ? queue + strlen("root.") : queue;
}

static struct queue_config *find_or_add(struct sharing *sharing, const char *name)
{
    VEC_EACH (queue, &sharing->queues)
        if (strcmp(queue->name, name) == 0)
            return queue;
    vec_push(&sharing->queues, (struct queue_config){ .name = xstrdup(name), .weight = 1 });
    return &sharing->queues.items[sharing->queues.count - 1];
}

static int check_name(const struct sharing *sharing, const char *name, struct err *err)
{
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    if (!size || name[size] || size > LONGEST_QUEUE_NAME)
        return err_set(err, ERR_INVALID,
                       "a queue's name is up to %d letters, digits, '_', '-' and '.'",
                       LONGEST_QUEUE_NAME);
    if (sharing->queues.count > MOST_QUEUES)
        return err_set(err, ERR_INVALID, "there may be at most %d queues", MOST_QUEUES);
    return 0;
}

int sharing_load(struct sharing *sharing, const struct settings *settings, struct err *err)
{
    *sharing = (struct sharing){ .grace_ms = (uint64_t)settings_integer(settings, SETTING_GRACE) };
    find_or_add(sharing, DEFAULT_QUEUE);
    VEC_EACH (given, &settings->given) {
        for (enum setting_id id = SETTING_QUEUE_WEIGHT; id <= SETTING_QUEUE_MAX_JOBS; id++) {
            char *name = setting_subject(id, given->name);
            if (!name)
                continue;
            struct queue_config *queue = find_or_add(sharing, without_root(name));
            free(name);
            if (check_name(sharing, queue->name, err) < 0)
                return err_wrap(err, "%s", given->name);
            double value = strtod(given->value, NULL);
            if (id == SETTING_QUEUE_WEIGHT)
                queue->weight = value;
            else if (id == SETTING_QUEUE_MAX_CORES)
                queue->max_cores = (uint32_t)value;
            else if (id == SETTING_QUEUE_MAX_MEMORY)
                queue->max_memory_mb = (uint64_t)value;
            else
                queue->max_jobs = (uint32_t)value;
        }
    }
    return 0;
}

void sharing_free(struct sharing *sharing)
{
    VEC_EACH (queue, &sharing->queues)
        free(queue->name);
    vec_free(&sharing->queues);
}

int sharing_refuse_in_job(const struct settings *typed, struct err *err)
{
    VEC_EACH (given, &typed->given)
        if (text_starts_with(given->name, "weft.queue.") ||
            strcmp(given->name, setting_name(SETTING_GRACE)) == 0)
            return err_set(
                err, ERR_INVALID,
                "%s belongs in the master's settings file; a job names its queue with %s",
                given->name, setting_name(SETTING_QUEUE));
    return 0;
}

const char *job_queue_name(const struct settings *settings)
{
    const char *name = without_root(settings_text(settings, SETTING_QUEUE));
    return *name ? name : DEFAULT_QUEUE;
}

int job_priority(const struct settings *settings, uint32_t *priority, struct err *err)
{
    static const char *const names[] = { "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH" };
    const char *given = settings_text(settings, SETTING_PRIORITY);
    const char *name = strcasecmp(given, "DEFAULT") == 0 ? "NORMAL" : given;
    int64_t number = -1;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            number = (int64_t)i + 1;
    if (number < 0 && (!text_to_integer(given, &number) || number < 0 || number > INT32_MAX))
        return err_set(err, ERR_INVALID,
                       "%s is '%s' but must be VERY_LOW, LOW, NORMAL, HIGH, VERY_HIGH, or a whole "
                       "number where those are 1 to 5",
                       setting_name(SETTING_PRIORITY), given);
    *priority = (uint32_t)number;
    return 0;
}

int job_check_local_paths(const struct settings *settings, struct err *err)
{
    VEC_EACH (given, &settings->given) {
        char *worker = setting_subject(SETTING_LOCAL_PATHS, given->name);
        const char *path = worker ? given->value : "";
        free(worker);
        for (; *(path += strspn(path, ", \t")); path += strcspn(path, ","))
            if (*path != '/')
                return err_set(err, ERR_INVALID, "%s has '%.*s', which is not an absolute path",
                               given->name, (int)strcspn(path, ","), path);
    }
    return 0;
}

bool worker_is_called(const char *worker, const char *name)
{
    size_t size = strlen(name);
    return strncmp(worker, name, size) == 0 &&
           (!worker[size] || worker + size == strrchr(worker, ':'));
}
