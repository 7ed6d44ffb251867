/* The two lanes between the master and a worker or AppMaster. */
#include "tests/sim/network.h"

#define PAUSE_MS 250

static void send_state(struct link *link, bool wait, answer_fn *on_answer)
{
    link->has_news = false;
    call_start((struct call){ link->owner, &world.machines[0].daemon, link->describe(link, wait),
                              on_answer, link, 0 });
}

static void on_polled(void *context, const void *reply, const struct err *err);

static void poll_master(void *link)
{
    send_state(link, true, on_polled);
}

static void on_polled(void *context, const void *reply, const struct err *err)
{
    struct link *link = context;
    link->answered(link, reply, err);
    after(link->owner, err ? random_between(20, PAUSE_MS) : 0, poll_master, link);
}

static void on_pushed(void *context, const void *reply, const struct err *err)
{
    (void)reply;
    (void)err;
    struct link *link = context;
    link->pushing = link->has_news;
    if (link->pushing)
        send_state(link, false, on_pushed);
}

static void push(void *link)
{
    on_pushed(link, NULL, NULL);
}

void link_start(struct link *link)
{
    after(link->owner, 0, poll_master, link);
}

void link_push(struct link *link)
{
    link->has_news = true;
    if (!link->pushing)
        after(link->owner, 0, push, link);
    link->pushing = true;
}
