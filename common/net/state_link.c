#include "net/state_link.h"

#define FIRST_PAUSE_MS 20
#define LONGEST_PAUSE_MS 250

struct lane {
    struct state_link *link;
    struct rpc_client *client;
    bool busy;
    struct arena arena;
    const ProtobufCMessage *request;
    const void *reply;
    struct err err;
};

struct state_link {
    struct event_base *loop;
    struct state_link_owner owner;
    struct lane poll, push;
    bool has_news;
    uint64_t pause_ms, pace_ms;
};

static void call_master(void *context)
{
    struct lane *lane = context;
    lane->reply =
        rpc_call(lane->client, lane->request, lane->link->owner.reply, &lane->arena, &lane->err);
}

static void on_answer(void *context);

static void send_state(void *context)
{
    struct lane *lane = context;
    struct state_link *link = lane->link;
    lane->busy = lane == &link->poll || link->has_news; /* a poll may have carried it meanwhile */
    if (!lane->busy)
        return;
    link->has_news = false;
    arena_free(&lane->arena);
    lane->request = message_clone(
        &lane->arena, link->owner.describe(link->owner.context, lane == &link->poll, &lane->arena));
    loop_offload(link->loop, call_master, on_answer, lane);
}

static void send_again(struct lane *lane)
{
    if (lane->link->pace_ms)
        loop_after(lane->link->loop, lane->link->pace_ms, send_state, lane);
    else
        send_state(lane);
}

/* A failed push needs no retry, as the next poll carries the same state. */
static void on_answer(void *context)
{
    struct lane *lane = context;
    struct state_link *link = lane->link;
    if (lane == &link->push) {
        send_again(lane);
    } else if (lane->reply) {
        link->pause_ms = 0;
        link->owner.apply(link->owner.context, lane->reply);
        send_again(lane);
    } else {
        link->pause_ms = clamp_u64(2 * link->pause_ms, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
        link->owner.failed(link->owner.context, &lane->err);
        loop_after(link->loop, link->pause_ms, send_state, lane);
    }
}

struct state_link *state_link_start(struct event_base *loop, const struct rpc_peer *master,
                                    const struct state_link_owner *owner)
{
    struct state_link *link = xmalloc(sizeof *link);
    *link = (struct state_link){
        .loop = loop,
        .owner = *owner,
        .poll = { .link = link, .client = rpc_client_new(master) },
        .push = { .link = link, .client = rpc_client_new(master) },
    };
    loop_after(loop, 0, send_state, &link->poll);
    return link;
}

void state_link_set_pace(struct state_link *link, uint64_t pace_ms)
{
    link->pace_ms = pace_ms;
}

void state_link_push(struct state_link *link)
{
    link->has_news = true;
    if (!link->push.busy)
        loop_after(link->loop, 0, send_state, &link->push);
    link->push.busy = true;
}
