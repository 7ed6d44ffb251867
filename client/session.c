#include "client/session.h"

#include "base/file.h"
#include "client/default_storage.h"
#include "net/address.h"
#include "proto/master.pb-c.h"
#include "storage/s3/s3.h"

static const char *from_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void find_master(struct session *session)
{
    const char *in_file = settings_text(&session->settings, SETTING_MASTER);
    if (session->master) {
        session->master_source = "--master";
    } else if ((session->master = from_environment("WEFT_MASTER"))) {
        session->master_source = "WEFT_MASTER";
    } else if (in_file && *in_file) {
        session->master = arena_strdup(&session->arena, in_file);
        session->master_source = session->conf;
    }
}

const char *session_file_setting(struct session *session, enum setting_id id)
{
    const char *in_file = settings_text(&session->settings, id);
    if (!in_file)
        return NULL;
    char *directory = path_parent(session->conf);
    const char *path = in_file[0] == '/'
                           ? arena_strdup(&session->arena, in_file)
                           : arena_printf(&session->arena, "%s/%s", directory, in_file);
    free(directory);
    return path;
}

static void find_secret_file(struct session *session)
{
    if (!session->secret_file && !(session->secret_file = from_environment("WEFT_SECRET_FILE")))
        session->secret_file = session_file_setting(session, SETTING_SECRET_FILE);
}

static void add_shared_options(struct session *session, struct command_line *line)
{
    const struct option shared[] = {
        { "--master", "HOST:PORT", "the cluster's master (or WEFT_MASTER)",
          .text = &session->master },
        { "--secret-file", "FILE", "your token, or the cluster's secret (or WEFT_SECRET_FILE)",
          .text = &session->secret_file },
        { "--conf", "FILE", "a settings file (or WEFT_CONF)", .text = &session->conf },
        { 0 },
    };
    line->options[COUNT_OF(line->options) - 1] =
        memcpy(arena_alloc(&session->arena, sizeof shared), shared, sizeof shared);
}

const char *session_first_operand(struct session *session, struct command_line line,
                                  char **arguments)
{
    add_shared_options(session, &line);
    return options_first_operand(&line, arguments);
}

int session_start(struct session *session, struct command_line line, char **arguments,
                  struct err *err)
{
    add_shared_options(session, &line);
    if (options_parse(&line, arguments, &session->operands, err) < 0)
        return -1;
    session->conf = session->conf ? session->conf : from_environment("WEFT_CONF");
    if (session->conf && settings_load(&session->settings, session->conf, err) < 0)
        return err_wrap(err, "settings file");
    default_storage_read_environment(&session->settings);
    s3_configure(&(struct s3_setup){ .settings = &session->settings });
    find_master(session);
    find_secret_file(session);
    if (session->master && address_check(session->master, err) < 0)
        return err_wrap(err, "%s", session->master_source);
    return 0;
}

static int need_secret_file(const struct session *session, struct err *err)
{
    if (session->secret_file)
        return 0;
    return err_set(err, ERR_INVALID,
                   "no secret or token is named: give --secret-file or set WEFT_SECRET_FILE; "
                   "`weft init DIR` writes a secret for a new cluster");
}

int session_load_secret(struct session *session, struct secret *secret, struct err *err)
{
    return need_secret_file(session, err) < 0 ? -1 : secret_load(secret, session->secret_file, err);
}

int session_load_credential(struct session *session, enum role role, struct err *err)
{
    if (need_secret_file(session, err) < 0)
        return -1;
    return credential_load(&session->credential, session->secret_file, role, session->master, err);
}

int session_need_master(const struct session *session, struct err *err)
{
    if (session->master)
        return 0;
    return err_set(
        err, ERR_INVALID,
        "no master is named: set WEFT_CONF to a cluster's weft.conf, or give --master HOST:PORT");
}

int session_connect(struct session *session, struct err *err)
{
    if (session_need_master(session, err) < 0)
        return -1;
    if (!session->credential.holder.role &&
        session_load_credential(session, ROLE_OPERATOR, err) < 0)
        return err_wrap(err, "master %s (from %s)", session->master, session->master_source);
    session->peer = rpc_peer_of_master(session->master, &session->credential);
    session->client = rpc_client_new(&session->peer);
    return 0;
}

void *session_call(struct session *session, const ProtobufCMessage *request,
                   const ProtobufCMessageDescriptor *reply, struct arena *arena, struct err *err)
{
    void *answer =
        rpc_call(session->client, request, reply ? reply : &pb__empty__descriptor, arena, err);
    if (answer)
        return answer;
    if (!session->master_source && err->kind == ERR_NETWORK)
        err_prefix(err, "the private cluster has stopped");
    else if (err->kind == ERR_NETWORK)
        err_prefix(err, "cannot reach the master at %s (from %s)", session->master,
                   session->master_source);
    else if (err->kind == ERR_DENIED && session->secret_file)
        err_prefix(err, "refused by the master at %s, using the %s in %s", session->master,
                   session->credential.holder.serial ? "token" : "secret", session->secret_file);
    return NULL;
}

void session_free(struct session *session)
{
    rpc_client_free(session->client);
    settings_free(&session->settings);
    vec_free(&session->operands);
    arena_free(&session->arena);
}
