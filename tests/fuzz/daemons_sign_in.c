/* The pass in a sign-in link, as it comes back in a request's headers. */
#include "tests/fuzz/daemons.h"
#include "tests/fuzz/live_master.h"

#define LIFETIME_MS 60000
#define MOST_REQUESTS 12

/* Returns the pass of a link that a new user asks for. */
static const char *make_link(void)
{
    const char *token = live_master_create_user("ann");
    Pb__NewLink request = PB__NEW_LINK__INIT;
    request.lifetime_ms = LIFETIME_MS;
    const Pb__Link *link = live_call(&live_calls, &request.base, &pb__link__descriptor, token);
    REQUIRE(link && strchr(link->url, '#'));
    return strchr(link->url, '#') + 1;
}

static const char *draw_header_text(struct slice *input)
{
    char *text = draw_text(input);
    text[strcspn(text, "\r\n")] = '\0';
    return text;
}

/* Replaces a stretch of the text, which may be empty, with one of the input. */
static const char *draw_edit(struct slice *input, const char *text)
{
    size_t from = draw_below(input, 256) % (strlen(text) + 1);
    size_t to = from + draw_below(input, strlen(text) - from + 1);
    return arena_printf(&fuzz_arena, "%.*s%s%s", (int)from, text, draw_header_text(input),
                        text + to);
}

static void revoke_user(void)
{
    Pb__RevokeToken request = PB__REVOKE_TOKEN__INIT;
    request.name = "ann";
    live_call(&live_calls, &request.base, &pb__empty__descriptor,
              live_master_token(ROLE_OPERATOR, "secret"));
}

/* Only the pass as it was made lets a request in, as a bearer token, and only while it is good. */
static void try_pass(struct slice *input, const char *pass, bool is_good)
{
    bool in_cookie = draw_below(input, 2), is_typed = draw_below(input, 2);
    const char *sent = draw_edit(input, pass);
    const char *head = arena_printf(&fuzz_arena, "GET /api/v1/cluster HTTP/1.1\r\n%s%s%s\r\n",
                                    is_typed ? "Sec-Fetch-Dest: document\r\n" : "",
                                    in_cookie ? "Cookie: weft=" : "Authorization: Bearer ", sent);
    struct live_reply reply = live_ask(&live_status, head, SLICE_EMPTY);
    bool may_enter = is_good && !in_cookie;
    REQUIRE(reply.status == 401 || (reply.status == 200 && may_enter && strstr(sent, pass)));
    REQUIRE(reply.status == 200 || !may_enter || strcmp(sent, pass) != 0);
    REQUIRE(!strcasestr(arena_copy(&fuzz_arena, reply.head), "Set-Cookie"));
}

void run_sign_in(struct slice input)
{
    live_master_start();
    const char *pass = make_link();
    REQUIRE(live_post(&live_calls, "ListJobs", pass, SLICE_EMPTY).status != 200);
    bool is_good = true;
    for (size_t count = 0; input.size && count < MOST_REQUESTS; count++) {
        unsigned event = draw_below(&input, 10);
        if (event == 8) {
            fuzz_pass_time(LIFETIME_MS);
        } else if (event == 9) {
            revoke_user();
            live_master_create_user("ann");
        }
        is_good &= event < 8;
        try_pass(&input, pass, is_good);
    }
    live_master_stop();
}

void seed_sign_in(void)
{
    SEED("", "00000", "01000", "01100", "000519", "00100", "80000");
    SEED("", "000C4operator", "90000");
}
