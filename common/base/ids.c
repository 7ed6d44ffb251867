#include "base/ids.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/slice.h"

#define JOB_PREFIX "job_"

struct id_text job_id_make(uint64_t master_started_ms, uint32_t number)
{
    struct id_text id;
    (void)snprintf(id.text, sizeof id.text, JOB_PREFIX "%" PRIu64 "_%04u", master_started_ms,
                   number);
    return id;
}

bool job_id_is_valid(const char *id)
{
    int end = 0;
    (void)sscanf(id, JOB_PREFIX "%*20[0-9]_%*10[0-9]%n", &end);
    return end && !id[end];
}

static char kind_letter(Pb__TaskKind kind)
{
    return kind == PB__TASK_KIND__MAP ? 'm' : kind == PB__TASK_KIND__REDUCE ? 'r' : 's';
}

struct id_text attempt_name(const char *job, struct attempt_id id)
{
    struct id_text name;
    (void)snprintf(name.text, sizeof name.text, "attempt_%s_%c_%06u_%u", job + strlen(JOB_PREFIX),
                   kind_letter(id.kind), id.task, id.number);
    return name;
}

uint32_t epoch_in_name(const char *name)
{
    const char *number = name + strlen(name);
    while (number > name && isdigit((unsigned char)number[-1]))
        number--;
    return (uint32_t)(strtoul(number, NULL, 10) / ATTEMPTS_PER_EPOCH) + 1;
}

bool attempt_name_parse(const char *name, const char *job, struct attempt_id *id)
{
    char letter = 0, task[10] = "", number[10] = "";
    (void)sscanf(name, "attempt_%*[0-9]_%*[0-9]_%c_%9[0-9]_%9[0-9]", &letter, task, number);
    *id = (struct attempt_id){ PB__TASK_KIND__MAP, strtoul(task, NULL, 10),
                               strtoul(number, NULL, 10) };
    while (id->kind < PB__TASK_KIND__SAMPLE && kind_letter(id->kind) != letter)
        id->kind++;
    return strcmp(attempt_name(job, *id).text, name) == 0;
}

struct id_text task_name(const char *job, struct attempt_id id)
{
    struct id_text name;
    (void)snprintf(name.text, sizeof name.text, "task_%s_%c_%06u", job + strlen(JOB_PREFIX),
                   kind_letter(id.kind), id.task);
    return name;
}
