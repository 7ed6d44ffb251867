#include "client/compile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/utf16.h"
#include "client/user_dirs.h"
#include "net/digest.h"
#include "storage/storage.h"

#define UNUSED_SECONDS (30 * 24 * 3600)
#define MOST_SOURCE_BYTES GIB
#define NOT_FOUND_STATUS 127

/* The shell splits $CC and $WEFT_CFLAGS into words, as make would. */
#define COMPILER                                                                                   \
    "exec ${CC:-cc} -O2 -g -fPIC -fno-plt -fvisibility=hidden -Wall "                              \
    "-Werror=implicit-function-declaration -Werror=incompatible-pointer-types -I\"$1\" "
#define PREPROCESS COMPILER "-E \"$2\""
#define BUILD COMPILER "-shared -o \"$3\" \"$2\" $WEFT_CFLAGS -lm"

/* The program carries its own header, so that a job compiles wherever weft runs. */
extern const char job_header[];
__asm__(".pushsection .rodata\n"
        "job_header: .incbin \"common/include/weft/job.h\"\n"
        ".byte 0\n"
        ".popsection");

static int run_compiler(const char *script, const char *include_dir, const char *source,
                        const char *output, int stdout_fd, struct err *err)
{
    char *argv[] = {
        "sh",           "-c", (char *)script, "weft", (char *)include_dir, (char *)source,
        (char *)output, NULL
    };
    struct spawn_request request = { .path = "/bin/sh",
                                     .argv = argv,
                                     .stdio = { 0, stdout_fd, 2 } };
    pid_t pid = process_spawn(&request, err);
    int status = 0;
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        ;
    if (pid < 0 || status == 0)
        return pid < 0 ? -1 : 0;
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND_STATUS)
        return err_set(err, ERR_INVALID, "compiling %s needs a C compiler: install gcc, or set CC",
                       source);
    return err_set(err, ERR_INVALID, "%s does not compile; the compiler's messages are above",
                   source);
}

static struct digest_text hash_texts(const char *const *texts, size_t count)
{
    struct hasher *hasher = hasher_new();
    for (size_t i = 0; i < count; i++)
        hasher_add(hasher,
                   texts[i] ? (struct slice){ texts[i], strlen(texts[i]) + 1 } : SLICE_EMPTY);
    return hasher_finish(hasher);
}

/* Another weft may be making the same file, so it appears in one step. The first stays, as its
 * maker may be shipping it, and a file that changes meanwhile is refused. */
static int move_into_place(const char *from, const char *to, struct err *err)
{
    if (link(from, to) == 0 || errno == EEXIST) {
        (void)unlink(from);
        return 0;
    }
    return rename(from, to) < 0 ? err_sys(err, errno, "create %s", to) : 0;
}

static char *place_header(const char *cache, struct arena *arena, struct err *err)
{
    char *dir =
        arena_printf(arena, "%s/%.16s", cache, hash_texts((const char *[]){ job_header }, 1).text);
    const char *header = arena_printf(arena, "%s/weft/job.h", dir);
    const char *fresh = arena_printf(arena, "%s.%08x", header, arc4random());
    bool placed = access(header, R_OK) == 0 ||
                  (dir_create(arena_printf(arena, "%s/weft", dir), 0700, err) == 0 &&
                   file_create(fresh, 0600, slice_of(job_header), err) == 0 &&
                   move_into_place(fresh, header, err) == 0);
    return placed ? dir : NULL;
}

/* Named after the preprocessed source, so that a change in any header it includes is noticed. */
static char *cached_path(const char *dir, const char *source, struct arena *arena, struct err *err)
{
    struct buf text = { 0 };
    int fd = memfd_create("source", MFD_CLOEXEC);
    int rc = fd < 0 ? err_sys(err, errno, "make a file in memory")
                    : run_compiler(PREPROCESS, dir, source, "", fd, err);
    if (rc == 0 && lseek(fd, 0, SEEK_SET) == 0)
        rc = file_read_rest(fd, MOST_SOURCE_BYTES, &text, err);
    const char *inputs[] = { buf_text(&text), BUILD, getenv("CC") };
    char *path = arena_printf(arena, "%s/%s.so", dir, hash_texts(inputs, COUNT_OF(inputs)).text);
    buf_free(&text);
    if (fd >= 0)
        (void)close(fd);
    return rc == 0 ? path : NULL;
}

static char *path_by_content(const char *dir, const char *built, struct arena *arena,
                             struct err *err)
{
    struct buf bytes = { 0 };
    char *path = NULL;
    if (file_read(built, MOST_SOURCE_BYTES, &bytes, err) == 0) {
        struct hasher *hasher = hasher_new();
        hasher_add(hasher, buf_slice(&bytes));
        path = arena_printf(arena, "%s/%s.so", dir, hasher_finish(hasher).text);
    }
    buf_free(&bytes);
    return path;
}

/* Leaves the time of change, as another weft may be shipping it. False if there is no such file. */
static bool mark_used(const char *path)
{
    const struct timespec times[] = { { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT } };
    return utimensat(AT_FDCWD, path, times, 0) == 0;
}

static void remove_unused(const char *dir, struct arena *arena)
{
    struct err ignored;
    struct stat status;
    for (char **name = storage_posix.list(dir, arena, &ignored); name && *name; name++) {
        const char *path = arena_printf(arena, "%s/%s", dir, *name);
        if (stat(path, &status) == 0 &&
            status.st_atime < (time_t)(wall_clock_ms() / 1000) - UNUSED_SECONDS)
            (void)unlink(path);
    }
}

/* Of UTF-16 a compiler makes a page of complaints, none of which names the cause. */
static int check_source(const char *source, struct err *err)
{
    if (access(source, R_OK) < 0)
        return err_sys(err, errno, "job %s", source);
    struct buf start = { 0 };
    int rc = file_read_piece(source, 0, KIB, &start, err);
    if (rc == 0 && utf16_find(buf_slice(&start)))
        rc = err_set(err, ERR_INVALID, "%s is UTF-16; save it as UTF-8", source);
    buf_free(&start);
    return rc;
}

char *compile_job(const char *source, struct arena *arena, struct err *err)
{
    if (check_source(source, err) < 0)
        return NULL;
    source = *source == '-' ? arena_printf(arena, "./%s", source) : source;
    const char *dir = place_header(user_dir("XDG_CACHE_HOME", ".cache", arena), arena, err);
    if (!dir) {
        err_prefix(err, "the cache of compiled jobs (XDG_CACHE_HOME names another place)");
        return NULL;
    }
    const char *flags = getenv("WEFT_CFLAGS");
    bool has_flags = flags && *flags; /* those can name any file to link, so nothing is reused */
    char *path = has_flags ? NULL : cached_path(dir, source, arena, err);
    if (!has_flags && (!path || mark_used(path)))
        return path;
    remove_unused(dir, arena);
    const char *fresh = arena_printf(arena, "%s/fresh.%08x", dir, arc4random());
    if (run_compiler(BUILD, dir, source, fresh, STDERR_FILENO, err) < 0 ||
        (has_flags && !(path = path_by_content(dir, fresh, arena, err))) ||
        file_sync(fresh, err) < 0 || move_into_place(fresh, path, err) < 0)
        return NULL;
    (void)mark_used(path);
    return path;
}
