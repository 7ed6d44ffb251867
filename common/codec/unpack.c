/* libarchive only reads here. Its own writer changes the umask and the working directory, which
 * belong to the whole process. */
#include "codec/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/library.h"
#include "base/text.h"
#include "base/utf8_locale.h"
#include "codec/codec.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(archive_read_new) X(archive_read_support_format_tar) X(archive_read_support_format_zip) \
    X(archive_read_support_format_zip_seekable) \
    X(archive_read_set_seek_callback) X(archive_read_open) X(archive_read_next_header) \
    X(archive_format) X(archive_filter_bytes) X(archive_read_header_position) \
    X(archive_read_data_block) X(archive_read_free) X(archive_error_string) \
    X(archive_entry_pathname) X(archive_entry_hardlink) X(archive_entry_symlink) \
    X(archive_entry_mode)
/* clang-format on */
LAZY_LIBRARY(lib, "libarchive.so.13", FUNCTIONS)

#define BLOCK_SIZE (64 * KIB)
#define LONGEST_NAME (PATH_MAX / 2) /* leaves room for the directory's own path */
#define ZIP_END_MAGIC "PK\5\6"
#define ZIP_END_SIZE 22 /* its last two bytes are the size of the comment that follows it */

struct unpacker {
    struct archive *archive;
    int fd, root;
    struct unpack_limits limits, used;
    /* libarchive does not check gzip's checksum, so weft's codec sits between it and the file. */
    struct byte_source file, *source;
    uint64_t file_offset, file_end;
    struct err source_err;
    char block[BLOCK_SIZE + ZIP_END_SIZE];
};

static ssize_t read_file(struct byte_source *file, char *into, size_t capacity, struct err *err)
{
    struct unpacker *unpacker = CONTAINER_OF(file, struct unpacker, file);
    capacity = min_u64(capacity, unpacker->file_end - unpacker->file_offset);
    ssize_t got = file_read_at(unpacker->fd, into, capacity, unpacker->file_offset);
    if (got < 0)
        return err_sys(err, errno, "read");
    unpacker->file_offset += (uint64_t)got;
    return got;
}

static int leave_file_open(struct byte_source *file, struct err *err)
{
    (void)file;
    (void)err;
    return 0;
}

static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct unpacker *unpacker = context;
    *block = unpacker->block;
    if (err_is_set(&unpacker->source_err))
        return -1;
    return unpacker->source->read(unpacker->source, unpacker->block, BLOCK_SIZE,
                                  &unpacker->source_err);
}

static la_int64_t seek_file(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    struct unpacker *unpacker = context;
    uint64_t from = whence == SEEK_SET   ? 0
                    : whence == SEEK_CUR ? unpacker->file_offset
                                         : unpacker->file_end;
    if (from + (uint64_t)offset > unpacker->file_end)
        return ARCHIVE_FATAL;
    unpacker->file_offset = from + (uint64_t)offset;
    return (la_int64_t)unpacker->file_offset;
}

/* libarchive looks for a zip's end in the last 16 KB, but the comment after that may have 64. */
static void hide_zip_comment(struct unpacker *unpacker)
{
    size_t size = min_u64(unpacker->file_end, UINT16_MAX + ZIP_END_SIZE);
    if (file_read_at(unpacker->fd, unpacker->block, size, unpacker->file_end - size) < 0)
        return;
    for (size_t comment = 0; comment + ZIP_END_SIZE <= size; comment++) {
        const uint8_t *end = (const uint8_t *)unpacker->block + size - comment;
        if (end[-2] + 256U * end[-1] == comment &&
            memcmp(end - ZIP_END_SIZE, ZIP_END_MAGIC, strlen(ZIP_END_MAGIC)) == 0) {
            unpacker->file_end -= comment;
            return;
        }
    }
}

static int refuse_damage(const struct unpacker *unpacker, struct err *err)
{
    if (err_forward(err, &unpacker->source_err) < 0)
        return -1;
    const char *reason = lib.archive_error_string(unpacker->archive);
    return err_set(err, ERR_INVALID, "not a sound zip, jar, tar or tgz archive (%s); pack it again",
                   reason ? reason : "it does not decode");
}

static int count(struct unpacker *unpacker, uint64_t entries, uint64_t bytes, struct err *err)
{
    unpacker->used.entries += entries;
    unpacker->used.bytes += bytes;
    if (unpacker->used.entries <= unpacker->limits.entries &&
        unpacker->used.bytes <= unpacker->limits.bytes)
        return 0;
    return err_set(err, ERR_INVALID,
                   "the archive is past the limit of %" PRIu64 " entries and %" PRIu64
                   " MB unpacked; put data this large on shared storage",
                   unpacker->limits.entries, unpacker->limits.bytes / MIB);
}

/* Where an entry goes: a name without slashes, in an open directory under the root. */
struct place {
    int directory;
    const char *name; /* "." for the root itself */
    char path[LONGEST_NAME];
};

static int enter_directory(struct unpacker *unpacker, struct place *place, struct err *err)
{
    if (mkdirat(place->directory, place->name, 0755) < 0) {
        if (errno != EEXIST)
            return err_sys(err, errno, "create a directory");
    } else if (count(unpacker, 1, 0, err) < 0) {
        return -1;
    }
    int inner =
        openat(place->directory, place->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (inner < 0 && (errno == ENOTDIR || errno == ELOOP))
        return err_set(err, ERR_INVALID, "its name leads through a link or a file");
    if (inner < 0)
        return err_sys(err, errno, "open a directory");
    (void)close(place->directory);
    place->directory = inner;
    return 0;
}

/* The caller closes `place->directory`, also after a failure. */
static int find_place(struct unpacker *unpacker, const char *path, struct place *place,
                      struct err *err)
{
    place->name = ".";
    place->directory = fcntl(unpacker->root, F_DUPFD_CLOEXEC, 0);
    if (place->directory < 0)
        return err_sys(err, errno, "open a directory");
    if (!memccpy(place->path, path, '\0', sizeof place->path))
        return err_set(err, ERR_INVALID, "its name is longer than %d bytes", LONGEST_NAME - 1);
    for (char *rest = place->path, *name; (name = strsep(&rest, "/"));) {
        if (*path == '/' || strcmp(name, "..") == 0)
            return err_set(err, ERR_INVALID,
                           "it leads outside the archive; pack it with relative names, without ..");
        if (strlen(name) > NAME_MAX)
            return err_set(err, ERR_INVALID, "a part of its name is longer than %d bytes",
                           NAME_MAX);
        if (!*name)
            continue;
        if (strcmp(place->name, ".") != 0 && enter_directory(unpacker, place, err) < 0)
            return -1;
        place->name = name;
    }
    return 0;
}

/* Blocks leave out the holes of a sparse file, and the end comes with the file's size. */
static int copy_data(struct unpacker *unpacker, int fd, struct err *err)
{
    for (uint64_t reached = 0;;) {
        const void *block = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        int result = lib.archive_read_data_block(unpacker->archive, &block, &size, &offset);
        if (result != ARCHIVE_OK && result != ARCHIVE_EOF)
            return refuse_damage(unpacker, err);
        uint64_t end = max_u64((uint64_t)offset + size, reached);
        if (count(unpacker, 0, max_u64(end - reached, size), err) < 0)
            return -1;
        if (result == ARCHIVE_EOF)
            return end > reached && ftruncate(fd, (off_t)end) < 0 ? err_sys(err, errno, "write")
                                                                  : 0;
        if (file_write_at(fd, (struct slice){ block, size }, (uint64_t)offset) < 0)
            return err_sys(err, errno, "write");
        reached = end;
    }
}

static int make_file(struct unpacker *unpacker, const struct place *place, mode_t mode,
                     struct err *err)
{
    int fd = openat(place->directory, place->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    mode & 0111 ? 0555 : 0444); /* a job's tasks share it */
    if (fd < 0)
        return err_sys(err, errno, "create");
    int rc = copy_data(unpacker, fd, err);
    return close(fd) < 0 && rc == 0 ? err_sys(err, errno, "write") : rc;
}

/* A later entry replaces an earlier one, and never writes through it. */
static int clear_place(const struct place *place, struct err *err)
{
    if (unlinkat(place->directory, place->name, 0) < 0 && errno == EISDIR)
        return err_set(err, ERR_INVALID, "a directory has the same name");
    return 0;
}

static bool look_at(const struct place *place, struct stat *status)
{
    return fstatat(place->directory, place->name, status, AT_SYMLINK_NOFOLLOW) == 0;
}

static int link_places(const struct place *from, const struct place *to, struct err *err)
{
    struct stat target, present;
    if (!look_at(from, &target) || S_ISDIR(target.st_mode))
        return err_set(err, ERR_INVALID, "it links to a file that is not there");
    if (look_at(to, &present) && present.st_ino == target.st_ino)
        return 0; /* tar stores a file that is named twice as a link to itself */
    if (clear_place(to, err) < 0)
        return -1;
    return linkat(from->directory, from->name, to->directory, to->name, 0) < 0
               ? err_sys(err, errno, "link")
               : 0;
}

static int make_hard_link(struct unpacker *unpacker, const struct place *place, const char *target,
                          struct err *err)
{
    struct place from;
    int rc = find_place(unpacker, target, &from, err);
    if (rc == 0)
        rc = link_places(&from, place, err);
    (void)close(from.directory);
    return rc;
}

static int make_symbolic_link(const struct place *place, const char *target, struct err *err)
{
    if (!target || !*target || strlen(target) >= PATH_MAX)
        return err_set(
            err, ERR_INVALID,
            "it is a link with no target, or too long a one; pack the archive without it");
    return symlinkat(target, place->directory, place->name) < 0 ? err_sys(err, errno, "link") : 0;
}

static int make_entry(struct unpacker *unpacker, struct archive_entry *entry, struct place *place,
                      struct err *err)
{
    mode_t mode = lib.archive_entry_mode(entry);
    const char *hard = lib.archive_entry_hardlink(entry), *soft = lib.archive_entry_symlink(entry);
    if (S_ISDIR(mode))
        return enter_directory(unpacker, place, err);
    if (count(unpacker, 1, 0, err) < 0)
        return -1;
    if (hard)
        return make_hard_link(unpacker, place, hard, err);
    if (clear_place(place, err) < 0)
        return -1;
    if (S_ISLNK(mode))
        return make_symbolic_link(place, soft, err);
    if (S_ISREG(mode))
        return make_file(unpacker, place, mode, err);
    return err_set(err, ERR_INVALID,
                   "it is a device, a pipe or a socket; pack the archive without it");
}

static int unpack_entry(struct unpacker *unpacker, struct archive_entry *entry, struct err *err)
{
    const char *path = lib.archive_entry_pathname(entry);
    if (!path)
        return refuse_damage(unpacker, err);
    struct place place;
    int rc = find_place(unpacker, path, &place, err);
    if (rc == 0)
        rc = make_entry(unpacker, entry, &place, err);
    (void)close(place.directory);
    if (rc < 0) {
        struct buf shown = { 0 };
        text_append_printable(&shown, slice_of(path));
        err_prefix(err, "%s", buf_text(&shown));
        buf_free(&shown);
    }
    return rc;
}

static int open_archive(struct unpacker *unpacker, struct err *err)
{
    char magic[5] = "";
    (void)file_read_at(unpacker->fd, magic, sizeof magic - 1, 0);
    (void)lib.archive_read_support_format_tar(unpacker->archive);
    /* Links and run bits are in the directory at a zip's end. The other reader would do without a
     * damaged one, but it alone knows an empty zip. */
    if (text_starts_with(magic, ZIP_END_MAGIC))
        (void)lib.archive_read_support_format_zip(unpacker->archive);
    else
        (void)lib.archive_read_support_format_zip_seekable(unpacker->archive);
    if (text_starts_with(magic, "\x1F\x8B")) {
        unpacker->source = codec_decode(&codec_gzip, &unpacker->file, err);
    } else {
        unpacker->source = &unpacker->file;
        hide_zip_comment(unpacker);
        (void)lib.archive_read_set_seek_callback(unpacker->archive, seek_file);
    }
    if (!unpacker->source)
        return -1;
    int result = lib.archive_read_open(unpacker->archive, unpacker, NULL, read_block, NULL);
    return result == ARCHIVE_OK ? 0 : refuse_damage(unpacker, err);
}

/* Most are about a name's encoding, or attributes that are not kept. With a pax header that it
 * gives up on, libarchive drops the entry's long name, link or size. */
static bool is_harmless_warning(const struct unpacker *unpacker, int result)
{
    const char *reason = lib.archive_error_string(unpacker->archive);
    return result == ARCHIVE_WARN && !(reason && strstr(reason, "pax extended attribute"));
}

/* libarchive also takes the end of the file, where a header should be, for the end of a tar. */
static bool lacks_end_mark(struct archive *archive)
{
    return (lib.archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
           lib.archive_filter_bytes(archive, 0) == lib.archive_read_header_position(archive);
}

static int unpack_entries(struct unpacker *unpacker, struct err *err)
{
    struct archive_entry *entry;
    for (int result;
         (result = lib.archive_read_next_header(unpacker->archive, &entry)) != ARCHIVE_EOF;) {
        if (result != ARCHIVE_OK && !is_harmless_warning(unpacker, result))
            return refuse_damage(unpacker, err);
        if (unpack_entry(unpacker, entry, err) < 0)
            return -1;
    }
    if (lacks_end_mark(unpacker->archive))
        return err_set(
            err, ERR_INVALID,
            "the tar archive is cut short, as it has no end mark; copy or pack it again");
    const void *block;
    while (unpacker->source != &unpacker->file &&
           read_block(unpacker->archive, unpacker, &block) > 0)
        ; /* gzip's checksum comes last */
    return err_forward(err, &unpacker->source_err);
}

static int unpack_open_files(int fd, int root, struct unpack_limits limits, struct err *err)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return err_sys(err, errno, "inspect");
    struct unpacker *unpacker = xcalloc(1, sizeof *unpacker);
    unpacker->file = (struct byte_source){ read_file, leave_file_open };
    unpacker->file_end = (uint64_t)status.st_size;
    unpacker->fd = fd;
    unpacker->root = root;
    unpacker->limits = limits;
    locale_t before = utf8_locale_enter(); /* libarchive converts names to the locale */
    unpacker->archive = lib.archive_read_new();
    if (!unpacker->archive)
        abort(); /* out of memory */
    int rc = open_archive(unpacker, err) < 0 ? -1 : unpack_entries(unpacker, err);
    (void)lib.archive_read_free(unpacker->archive);
    utf8_locale_leave(before);
    if (unpacker->source)
        (void)unpacker->source->close(unpacker->source, err);
    free(unpacker);
    return rc;
}

int unpack_archive(const char *archive, const char *directory, struct unpack_limits limits,
                   struct err *err)
{
    if (lib_load(err) < 0 || dir_create(directory, 0755, err) < 0)
        return -1;
    int root = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return err_sys(err, errno, "open %s", directory);
    int fd = open(archive, O_RDONLY | O_CLOEXEC);
    int rc = fd < 0 ? err_sys(err, errno, "open") : unpack_open_files(fd, root, limits, err);
    if (fd >= 0)
        (void)close(fd);
    (void)close(root);
    return rc < 0 ? err_wrap(err, "unpack %s", archive) : 0;
}
