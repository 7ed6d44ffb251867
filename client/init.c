/* weft init */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "client/commands.h"
#include "client/session.h"

static const char settings_template[] =
    "# weft's settings, as name = value. `weft settings` lists them all.\n"
    "# Name this file with --conf or WEFT_CONF.\n"
    "\n"
    "# Where workers and clients find the master. The master listens here unless it is given\n"
    "# --listen. For a cluster of several hosts, write a name or address that all of them reach.\n"
    "weft.master = " DEFAULT_MASTER "\n"
    "\n"
    "# A file with the secret, which opens everything, or with a token from `weft token create`.\n"
    "# The path is relative to this file.\n"
    "weft.secret.file = secret\n"
    "\n"
    "# The directory or s3:// prefix that hdfs:/// stands for. Every worker must see it.\n"
    "#weft.hdfs.root = /srv/weft\n"
    "\n"
    "# The master shares the cluster between queues by weight. A setting of a queue declares it.\n"
    "#weft.queue.reports.weight = 3\n"
    "#weft.queue.reports.max.cores = 16\n"
    "\n"
    "# How long it keeps ended jobs, and the address in its links to the status pages.\n"
    "#weft.history.days = 90\n"
    "#weft.status.url = https://weft.example:8088\n"
    "\n"
    "# Job settings here are the defaults for jobs submitted with this file.\n"
    "#mapreduce.map.memory.mb = 1024\n"
    "#mapreduce.reduce.memory.mb = 1024\n";

/* To be pasted into a shell, and to hold there after a change of directory. */
static int print_next_steps(const char *dir, struct err *err)
{
    char *absolute = path_absolute(dir, err);
    if (!absolute)
        return -1;
    struct buf word = { 0 };
    text_append_shell_word(&word, absolute);
    const char *quoted = buf_text(&word);
    printf("To run a cluster on this machine:\n"
           "  export WEFT_CONF=%s/weft.conf\n"
           "  weft master --state %s/state &\n"
           "  weft worker --scratch %s/scratch &\n",
           quoted, quoted, quoted);
    buf_free(&word);
    free(absolute);
    return 0;
}

static int write_files(const char *dir, struct arena *arena, struct err *err)
{
    const char *secret = arena_printf(arena, "%s/secret", dir);
    const char *conf = arena_printf(arena, "%s/weft.conf", dir);
    if (access(secret, F_OK) == 0)
        return err_set(err, ERR_INVALID,
                       "%s already exists; a new one would lock out its cluster, so name another "
                       "directory",
                       secret);
    struct slice line = slice_of(arena_printf(arena, "%s\n", secret_generate().text));
    bool keep_conf = access(conf, F_OK) == 0;
    /* The secret comes last, as it would make a second try fail. */
    if (dir_create(dir, 0775, err) < 0 ||
        (!keep_conf && file_create(conf, 0664, slice_of(settings_template), err) < 0) ||
        file_create(secret, 0600, line, err) < 0 || file_sync(secret, err) < 0 ||
        file_sync(conf, err) < 0 || file_sync(dir, err) < 0)
        return -1;
    printf("Wrote %s, and %s %s.\n", secret, keep_conf ? "kept" : "wrote", conf);
    return print_next_steps(dir, err);
}

int command_init(const struct invocation *invocation, struct err *err)
{
    struct command_line line = {
        .name = "weft init",
        .usage = "DIR",
        .about = "Writes DIR/secret, a new cluster's random secret, and DIR/weft.conf.",
        .example = "weft init cluster",
        .least_operands = 1,
        .most_operands = 1,
    };
    text_list operands = { 0 };
    struct arena arena = { 0 };
    int status = options_parse(&line, invocation->arguments, &operands, err) < 0
                     ? -1
                     : write_files(operands.items[0], &arena, err);
    arena_free(&arena);
    vec_free(&operands);
    return status;
}
