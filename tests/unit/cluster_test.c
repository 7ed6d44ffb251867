/* The master's core, with an AppMaster that does not keep to the rules. */
#include "master/core/cluster.h"

#include "base/message.h"
#include "net/rpc.h"
#include "tests/unit/support.h"

#define JOB "job_1_0001"

static struct arena arena;
static struct sharing sharing;
static struct cluster cluster;
static struct cluster_job *job;
static uint64_t now;
static Pb__Heartbeat *heartbeat;
static Pb__Allocate *request;
static struct err err;

static int allocate(void)
{
    request->sequence++;
    request->epoch = job->record->epoch;
    return cluster_allocate(&cluster, job, request, now, &err);
}

static void start_job(void)
{
    ck_assert_ok(sharing_load(&sharing, &(struct settings){ 0 }, &err), &err);
    cluster_init(&cluster, &sharing, 1, now = 1);
    heartbeat = message_new(&arena, &pb__heartbeat__descriptor);
    heartbeat->node = message_new(&arena, &pb__node__descriptor);
    heartbeat->node->name = "worker";
    heartbeat->node->id = heartbeat->sequence = heartbeat->node->slots = 1;
    heartbeat->node->memory_mb = 1024;
    cluster_heartbeat(&cluster, heartbeat, now);
    Pb__Submission *submission = message_new(&arena, &pb__submission__descriptor);
    submission->job = JOB;
    submission->spec = message_new(&arena, &pb__resource__descriptor);
    cluster_submit(&cluster, submission, now);
    job = cluster_find_job(&cluster, JOB);
    request = message_new(&arena, &pb__allocate__descriptor);
    request->address = "host:1";
}

static void keep_calling(uint64_t minutes)
{
    for (uint64_t end = now + minutes * 60000; now < end; now += 500) {
        cluster_heartbeat(&cluster, heartbeat, now);
        (void)allocate();
        cluster_tick(&cluster, now);
    }
}

static Pb__JobReport *empty_report(void)
{
    Pb__JobReport *report = message_new(&arena, &pb__job_report__descriptor);
    report->maps = report->reduces = message_new(&arena, &pb__phase_report__descriptor);
    report->counters = message_new(&arena, &pb__counters__descriptor);
    return report;
}

static int commit(Pb__JobReport *report, bool has_next_step)
{
    Pb__Commit *message = message_new(&arena, &pb__commit__descriptor);
    message->commit = message_new(&arena, &pb__commit_record__descriptor);
    message->commit->epoch = job->record->epoch;
    message->report = report;
    message->next = has_next_step ? message_new(&arena, &pb__step_position__descriptor) : NULL;
    return cluster_commit(&cluster, job, message, now, &err);
}

static void ends_in_ten_minutes(Pb__JobState from, Pb__JobState to)
{
    keep_calling(9);
    ck_assert_int_eq(job->record->state, from);
    keep_calling(2);
    ck_assert_int_eq(job->record->state, to);
    ck_assert_uint_eq(cluster_orders(cluster.nodes.items[0], &arena)->n_containers, 0);
}

static char *long_text(size_t size)
{
    return memset(arena_alloc(&arena, size + 1), 'x', size);
}

START_TEST(a_killed_job_ends_though_its_app_master_does_not)
{
    start_job();
    keep_calling(20);
    ck_assert_ok(cluster_kill(&cluster, job, long_text(MIB), now, &err), &err);
    ends_in_ten_minutes(PB__JOB_STATE__KILLING, PB__JOB_STATE__KILLED);
    ck_assert_uint_eq(strlen(job->record->cause), 8 * KIB);
}
END_TEST

START_TEST(publishing_has_a_deadline_only_once_the_job_is_dismissed)
{
    start_job();
    ck_assert_ok(commit(empty_report(), false), &err);
    keep_calling(20);
    cluster_dismiss(&cluster, job, "revoked", now);
    ends_in_ten_minutes(PB__JOB_STATE__COMMITTING, PB__JOB_STATE__FAILED);
    ck_assert_ptr_nonnull(strstr(job->record->cause, "not known whether"));
}
END_TEST

START_TEST(a_container_has_a_memory_limit_and_a_short_address)
{
    start_job();
    request->wanted = 1;
    request->address = long_text(MIB);
    ck_assert_int_lt(allocate(), 0);
    request->address = "host:1";
    ck_assert_ok(allocate(), &err);
    const Pb__Allocation *allocation = cluster_allocation(&cluster, job, &arena);
    ck_assert_uint_eq(allocation->n_grants, 1);
    ck_assert_uint_gt(allocation->grants[0]->memory_mb, 0);
}
END_TEST

static void add_counter(Pb__JobReport *report, char *name)
{
    Pb__NamedCounter *counter = message_new(&arena, &pb__named_counter__descriptor);
    counter->group = "group";
    counter->name = name;
    counter->value = 1;
    message_append(&arena, report->counters, named, counter);
}

START_TEST(the_reports_of_steps_add_up_within_limits)
{
    start_job();
    Pb__JobReport *report = empty_report();
    Pb__Failure *failure = message_new(&arena, &pb__failure__descriptor);
    failure->id = message_new(&arena, &pb__attempt_id__descriptor);
    for (int i = 1999; i >= 0; i--) {
        Pb__Finding *finding = message_new(&arena, &pb__finding__descriptor);
        finding->advice = arena_printf(&arena, "%04d", i);
        message_append(&arena, report, findings, finding);
        message_append(&arena, report, left_out, failure);
        add_counter(report, finding->advice);
    }
    for (int step = 0; step < 2; step++)
        ck_assert_ok(commit(report, true), &err);
    const Pb__JobReport *sum = job->record->report;
    ck_assert(sum->n_findings == 100 && sum->n_left_out == 1000 && sum->counters->n_named == 2000);
    ck_assert_str_eq(sum->counters->named[7]->name, "0007");
    ck_assert_int_eq(sum->counters->named[7]->value, 2);

    add_counter(report, long_text(RPC_MAX_REQUEST_BYTES));
    ck_assert_int_lt(commit(report, true), 0);
    ck_assert_ptr_nonnull(strstr(err.text, "past the limit"));
}
END_TEST

SUITE("cluster", a_killed_job_ends_though_its_app_master_does_not,
      publishing_has_a_deadline_only_once_the_job_is_dismissed,
      a_container_has_a_memory_limit_and_a_short_address, the_reports_of_steps_add_up_within_limits)
