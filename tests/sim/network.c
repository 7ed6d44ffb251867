#include "tests/sim/network.h"

#define RETRY_PAUSE_MS 100

/* One try at a call. */
struct exchange {
    struct call call;
    uint64_t give_up_at;
    bool over;
    const void *reply;
    const struct err *err;
};

static const struct err timed_out = { ERR_NETWORK, 0, "no answer" };
static const struct err closed = { ERR_NETWORK, 0, "the connection closed" };

bool can_reach(const struct machine *from, const struct machine *to)
{
    bool isolated = from->number && to->number &&
                    (from->script.defect == ISOLATED || to->script.defect == ISOLATED);
    return from == to || (!isolated && from->cut_until[to->number] <= world.now);
}

static uint64_t latency(void)
{
    return world.now < world.repeating_until && one_in(4) ? random_between(0, 1500)
                                                          : random_delay(30);
}

static void send_request(void *context);

static void settle(struct exchange *exchange, const void *reply, const struct err *err)
{
    if (exchange->over)
        return;
    exchange->over = true;
    if (!err || err->kind != ERR_NETWORK || world.now >= exchange->give_up_at) {
        exchange->call.on_answer(exchange->call.context, reply, err);
        return;
    }
    struct exchange *again = sim_new(struct exchange);
    *again = (struct exchange){ .call = exchange->call, .give_up_at = exchange->give_up_at };
    after(again->call.from, RETRY_PAUSE_MS, send_request, again);
}

static void on_timeout(void *exchange)
{
    settle(exchange, NULL, &timed_out);
}

static void on_closed(void *exchange)
{
    settle(exchange, NULL, &closed);
}

static void on_reply(void *context)
{
    struct exchange *exchange = context;
    settle(exchange, exchange->reply, exchange->err);
}

/* The caller may or may not be told. */
static bool is_lost(struct exchange *exchange, const char *what)
{
    const struct call *call = &exchange->call;
    const struct machine *near = call->from->machine, *far = (*call->to)->machine;
    if (!can_reach(near, far))
        return true;
    if (world.now >= world.losing_until || near == far || !one_in(10))
        return false;
    trace(call->from, "%s %s is lost", what, call->message->descriptor->short_name);
    world.blows++;
    if (!one_in(4))
        after(call->from, latency(), on_closed, exchange);
    return true;
}

static void serve(void *context)
{
    struct request *request = context;
    request->server->serve(request);
}

static void arrive(struct process *server, const void *message, struct exchange *exchange)
{
    struct request *request = sim_new(struct request);
    *request = (struct request){ .server = server, .message = message, .exchange = exchange };
    vec_push(&server->open, request);
    if (server->paused_until > world.now)
        after(server, 0, serve, request);
    else
        serve(request);
}

static void on_arrival(void *context)
{
    struct exchange *exchange = context;
    if ((*exchange->call.to)->alive)
        arrive(*exchange->call.to, exchange->call.message, exchange);
    else
        after(exchange->call.from, latency(), on_closed, exchange);
}

static void on_repeat(void *context)
{
    const struct call *call = context;
    if ((*call->to)->alive)
        arrive(*call->to, call->message, NULL);
}

static void send_request(void *context)
{
    struct exchange *exchange = context;
    after(exchange->call.from, RPC_TIMEOUT_MS, on_timeout, exchange);
    if (is_lost(exchange, "its"))
        return;
    after(NULL, latency(), on_arrival, exchange);
    if (world.now < world.repeating_until && one_in(4))
        after(NULL, random_between(0, 5000), on_repeat, &exchange->call);
}

void call_start(struct call call)
{
    struct exchange *exchange = sim_new(struct exchange);
    call.message = message_clone(&world.arena, call.message);
    *exchange = (struct exchange){ .call = call, .give_up_at = world.now + call.patience_ms };
    send_request(exchange);
}

/* Returns the exchange, if the answer is on its way. */
static struct exchange *close_request(struct request *request)
{
    struct process *server = request->server;
    for (size_t i = server->open.count; i-- > 0;)
        if (server->open.items[i] == request)
            vec_remove(&server->open, i, 1);
    request->answered = true;
    struct exchange *exchange = request->exchange;
    if (!exchange || is_lost(exchange, "the reply to its"))
        return NULL;
    after(exchange->call.from, latency(), on_reply, exchange);
    return exchange;
}

void request_reply(struct request *request, const ProtobufCMessage *reply)
{
    static const Pb__Empty empty = PB__EMPTY__INIT;
    struct exchange *exchange = close_request(request);
    if (exchange)
        exchange->reply = reply ? message_clone(&world.arena, reply) : &empty;
}

void request_finish(struct request *request, int rc, const struct err *err)
{
    if (rc == 0) {
        request_reply(request, NULL);
        return;
    }
    struct exchange *exchange = close_request(request);
    if (exchange)
        exchange->err = memcpy(sim_new(struct err), err, sizeof *err);
}

static void resume(void *context)
{
    struct request *request = context;
    if (request->answered)
        return;
    request->held = false;
    request->resumed = true;
    serve(request);
}

static void expire(void *context)
{
    struct request *request = context;
    request->expired = true;
    resume(request);
}

void request_hold(struct request *request, uint64_t topic)
{
    if (!request->has_deadline)
        after(request->server, RPC_HOLD_MS, expire, request);
    request->has_deadline = request->held = true;
    request->topic = topic;
}

void requests_wake(struct process *server, uint64_t topic)
{
    VEC_EACH (each, &server->open) {
        struct request *request = *each;
        if (request->held && request->topic == topic) {
            request->held = false;
            after(server, 0, resume, request);
        }
    }
}

void network_drop_requests(struct process *server)
{
    while (server->open.count)
        request_finish(server->open.items[0], -1, &closed);
}
