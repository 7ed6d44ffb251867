#include "client/fs/pour.h"

#include <errno.h>
#include <unistd.h>

#include "storage/posix.h"

#define PIECE_BYTES (256 * KIB)

static struct byte_source *read_standard_input(const struct file_info *file, uint64_t offset,
                                               struct err *err)
{
    (void)file;
    (void)offset;
    (void)err;
    return posix_source_of(STDIN_FILENO);
}

struct fs_item fs_standard_input(void)
{
    static const struct file_ops ops = { .read = read_standard_input };
    return (struct fs_item){ .shown = "-",
                             .ops = &ops,
                             .exists = true,
                             .info = { .path = "-", .kind = ENTRY_OTHER, .mode = 0666 } };
}

static int write_standard_output(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    (void)sink;
    return fwrite(bytes.data, 1, bytes.size, stdout) < bytes.size ? err_sys(err, errno, "write")
                                                                  : 0;
}

static int leave_open(struct byte_sink *sink, bool keep, struct err *err)
{
    (void)sink;
    (void)keep;
    (void)err;
    return 0;
}

struct byte_sink *fs_standard_output(void)
{
    static struct byte_sink sink = { write_standard_output, leave_open };
    return &sink;
}

struct byte_source *fs_open(struct fs_shell *shell, const struct fs_item *file, uint64_t offset)
{
    struct err err = { .sys_errno = EISDIR };
    struct byte_source *source =
        fs_is_directory(file) ? NULL : file->ops->read(&file->info, offset, &err);
    if (!source)
        fs_fail_with(shell, file->shown, &err);
    return source;
}

bool fs_put_bytes(struct fs_shell *shell, struct slice bytes, struct pouring *into)
{
    struct err err;
    into->poured += bytes.size;
    if (into->sink->write(into->sink, bytes, &err) == 0)
        return true;
    if (into->sink == fs_standard_output() && err.sys_errno == EPIPE)
        shell->status = 1; /* as with `| head`, the reader has had enough */
    else
        fs_fail_with(shell, into->sink_name, &err);
    return false;
}

bool fs_pour(struct fs_shell *shell, struct byte_source *source, const char *source_name,
             struct pouring *into)
{
    if (!source)
        return false;
    char *piece = xmalloc(PIECE_BYTES);
    struct err err;
    ssize_t got = 1;
    bool ok = !ferror(stdout);
    for (uint64_t left = into->limit ? into->limit : UINT64_MAX; ok && got && left; left -= got) {
        got = source->read(source, piece, min_u64(left, PIECE_BYTES), &err);
        ok = got >= 0 && !fs_is_interrupted() &&
             fs_put_bytes(shell, (struct slice){ piece, (size_t)got }, into);
    }
    free(piece);
    if (got < 0)
        fs_fail_with(shell, source_name, &err);
    if (source->close(source, &err) < 0 && ok) {
        fs_fail_with(shell, source_name, &err);
        ok = false;
    }
    return ok;
}

bool fs_finish(struct fs_shell *shell, const struct pouring *into, bool keep)
{
    struct err err;
    if (into->sink->close(into->sink, keep, &err) == 0)
        return keep;
    fs_fail_with(shell, into->sink_name, &err);
    return false;
}
