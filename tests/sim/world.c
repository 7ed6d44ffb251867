#include "tests/sim/world.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/sim/network.h"

struct world world;

/* SplitMix64 */
uint64_t random_between(uint64_t low, uint64_t high)
{
    uint64_t bits = world.chance += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return low + (bits ^ bits >> 31) % (high - low + 1);
}

uint64_t random_delay(uint64_t longest)
{
    return random_between(0, world.script.steady ? 1 : one_in(8) ? longest : 5);
}

void process_start(struct process *process, struct machine *machine, const char *name)
{
    process->name = name;
    process->machine = machine;
    process->alive = true;
    vec_push(&world.processes, process);
    trace(process, "starts");
}

void process_end(struct process *process)
{
    if (!process->alive)
        return;
    trace(process, "ends");
    process->alive = false;
    network_drop_requests(process);
}

uint64_t clock_of(const struct process *process)
{
    return world.now + process->machine->clock_offset;
}

static bool is_earlier(const struct event *a, const struct event *b)
{
    return a->at != b->at ? a->at < b->at : a->order < b->order;
}

void after(struct process *process, uint64_t delay_ms, void (*run)(void *context), void *context)
{
    struct event event = { world.now + delay_ms, world.events_made++, process, run, context };
    vec_push(&world.events, event);
    struct event *heap = world.events.items;
    size_t at = world.events.count - 1;
    for (; at && is_earlier(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

static struct event take_earliest(void)
{
    struct event *heap = world.events.items, earliest = heap[0], last = heap[--world.events.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < world.events.count; at = child) {
        child += child + 1 < world.events.count && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return earliest;
}

bool run_next_event(void)
{
    if (!world.events.count)
        return false;
    struct event event = take_earliest();
    struct process *process = event.process;
    world.now = event.at;
    if (process && process->alive && process->paused_until > world.now)
        after(process, process->paused_until - world.now, event.run, event.context);
    else if (!process || process->alive)
        event.run(event.context);
    return true;
}

void trace_line(const struct process *process, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    printf("%8.3f  %-16s ", (double)world.now / 1000, process ? process->name : "*");
    vprintf(format, args);
    putchar('\n');
    va_end(args);
}

void sim_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    printf("FAILED at %.3f s: ", (double)world.now / 1000);
    vprintf(format, args);
    va_end(args);
    printf("\nReplay it: %s trace %s %" PRIu64 "\n", program_invocation_name, world.scenario,
           world.seed);
    (void)fflush(stdout);
    _exit(1);
}

struct sim_job *sim_job_named(const char *id)
{
    for (size_t i = 0; i < world.job_count; i++)
        if (strcmp(world.jobs[i].id.text, id) == 0)
            return &world.jobs[i];
    sim_fail("nobody submitted %s", id);
}
