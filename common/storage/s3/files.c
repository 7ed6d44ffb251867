#include "storage/s3/files.h"

#include <errno.h>

#include "storage/s3/multipart.h"
#include "storage/s3/path.h"
#include "storage/s3/source.h"

#define OLD_DIRECTORY_MARKER "_$folder$"

static struct storage_entry entry_of(enum entry_kind kind, const struct s3_object *object)
{
    struct storage_entry entry = { .kind = kind,
                                   .size = object->size,
                                   .modified_ns = object->modified_ns };
    (void)snprintf(entry.version, sizeof entry.version, "%s", object->version);
    return entry;
}

/* The listing comes first, as a store gives no reason for refusing a HEAD. A caller who may not
 * list can still read an object. */
static int look_up(const char *path, struct storage_entry *entry, bool *has_children,
                   struct err *err)
{
    struct arena arena = { 0 };
    s3_objects below = { 0 };
    struct s3_listing listing = { .directory = path, .first_only = true };
    int rc = s3_resolve(path, &arena, err) ? s3_list(&listing, &below, &arena, err) : -1;
    *has_children = below.count || !*s3_key(path);
    vec_free(&below);
    arena_free(&arena);
    *entry = (struct storage_entry){ .kind = ENTRY_DIRECTORY };
    if (!*s3_key(path) || (rc < 0 && err->sys_errno != EACCES))
        return rc;
    struct http_reply reply;
    struct err refusal;
    if (s3_head(path, &reply, &refusal) < 0) {
        if (rc == 0)
            *err = refusal;
        return *has_children && (err->sys_errno == ENOENT || err->sys_errno == EACCES) ? 0 : -1;
    }
    struct s3_object object = { .size = reply.length,
                                .modified_ns = s3_time_ns(reply.modified, "%a, %d %b %Y %T"),
                                .version = reply.version };
    if (object.size || !*has_children) /* some tools mark a directory with an empty object */
        *entry = entry_of(ENTRY_FILE, &object);
    return 0;
}

static int refuse_key(const char *path, struct err *err)
{
    return err_set(err, ERR_INVALID,
                   "%s/ starts a key with a // or a part that is . or ..; weft takes no such key",
                   path);
}

int s3_inspect(const char *path, struct storage_entry *entry, struct err *err)
{
    bool has_children;
    if (text_ends_with(path, "/"))
        return refuse_key(path, err);
    if (look_up(path, entry, &has_children, err) < 0)
        return -1;
    if (entry->kind == ENTRY_FILE && has_children)
        return err_set(err, ERR_INVALID,
                       "%s is both an object and a prefix of others; write %s/* for those, or "
                       "rename it",
                       path, path);
    return 0;
}

/* Takes all that is below the path as equal to it. */
static int compare_to_inside(const void *path, const void *object)
{
    const char *other = ((const struct s3_object *)object)->path;
    size_t size = strlen(path);
    int order = strncmp(path, other, size);
    return order ? order : '/' - (unsigned char)other[size];
}

static bool is_marker(const struct s3_object *object, const s3_objects *listed)
{
    size_t later = (size_t)(listed->items + listed->count - object) - 1;
    return !object->size && !text_ends_with(object->name, "/") &&
           (text_ends_with(object->name, OLD_DIRECTORY_MARKER) ||
            bsearch(object->path, object + 1, later, sizeof *object, compare_to_inside));
}

/* Makes the name and path of a prefix those of a directory. False for a marker, which is no child.
 * Call it in the order of the listing. */
static bool to_child(struct s3_object *object, const s3_objects *listed, enum entry_kind *kind)
{
    *kind = text_ends_with(object->name, "/") ? ENTRY_DIRECTORY : ENTRY_FILE;
    if (!*object->name || is_marker(object, listed))
        return false;
    if (*kind == ENTRY_DIRECTORY)
        object->path[strlen(object->path) - 1] = '\0';
    return true;
}

static int compare_children(const void *a, const void *b)
{
    return strcmp(((const struct storage_child *)a)->name, ((const struct storage_child *)b)->name);
}

/* A child whose name no path can hold comes without an entry, and inspecting it says why. */
int s3_scan(const char *path, const char *start, storage_children *out, struct arena *arena,
            struct err *err)
{
    s3_objects objects = { 0 };
    size_t first = out->count;
    int rc =
        s3_list(&(struct s3_listing){ .directory = path, .start = start }, &objects, arena, err);
    VEC_EACH (object, &objects) {
        enum entry_kind kind;
        if (rc < 0 || !to_child(object, &objects, &kind))
            continue;
        struct storage_entry *entry = arena_array(arena, struct storage_entry, 1);
        *entry = entry_of(kind, object);
        vec_push(out, (struct storage_child){ object->path, object->name,
                                              path_stays_inside(object->name) ? entry : NULL });
    }
    vec_free(&objects);
    if (out->count > first)
        qsort(out->items + first, out->count - first, sizeof *out->items, compare_children);
    return rc;
}

static struct file_info info_of(const char *path, struct storage_entry entry, struct arena *arena)
{
    return (struct file_info){
        .path = path,
        .kind = entry.kind,
        .size = entry.size,
        .modified_ns = entry.modified_ns,
        .accessed_ns = entry.modified_ns,
        .mode = entry.kind == ENTRY_DIRECTORY ? 0777 : 0666,
        .version = arena_strdup(arena, entry.version),
    };
}

/* Of an object and a prefix with one name, this is the object: then it can be moved or removed. */
static int describe(const char *path, struct file_info *info, struct arena *arena, struct err *err)
{
    struct storage_entry entry;
    bool has_children;
    if (look_up(path, &entry, &has_children, err) < 0)
        return -1;
    *info = info_of(path, entry, arena);
    return 0;
}

static int list_as_files(const struct s3_listing *listing, file_infos *out, struct arena *arena,
                         struct err *err)
{
    s3_objects objects = { 0 };
    int rc = s3_list(listing, &objects, arena, err);
    VEC_EACH (object, &objects) {
        enum entry_kind kind;
        if (rc < 0 || !to_child(object, &objects, &kind))
            continue;
        if (path_stays_inside(object->name))
            vec_push(out, info_of(object->path, entry_of(kind, object), arena));
        else
            rc = refuse_key(object->path, err);
    }
    vec_free(&objects);
    return rc;
}

static int list(const char *path, file_infos *out, struct arena *arena, struct err *err)
{
    return list_as_files(&(struct s3_listing){ .directory = path }, out, arena, err);
}

static int list_tree(const char *path, file_infos *out, struct arena *arena, struct err *err)
{
    return list_as_files(&(struct s3_listing){ .directory = path, .deep = true }, out, arena, err);
}

static struct s3_object object_of(const struct file_info *file)
{
    return (struct s3_object){ .path = (char *)file->path,
                               .size = file->size,
                               .version = file->version };
}

static struct byte_source *read_file(const struct file_info *file, uint64_t offset, struct err *err)
{
    (void)err;
    struct s3_object object = object_of(file);
    return s3_source_open(&object, offset, file->size);
}

static struct byte_sink *write_file(const struct write_request *request, struct err *err)
{
    (void)err;
    return s3_write_whole(request, NULL);
}

static int make_directory(const char *path, struct err *err)
{
    struct storage_entry entry;
    bool has_children;
    if (look_up(path, &entry, &has_children, err) == 0)
        return entry.kind == ENTRY_DIRECTORY ? 0 : err_sys(err, EEXIST, "%s", path);
    if (err->sys_errno != ENOENT)
        return -1;
    char *marker = xasprintf("%s/", path);
    int rc = s3_put(&(struct s3_target){ .path = marker }, s3_body(SLICE_EMPTY), err);
    free(marker);
    return rc;
}

static int remove_if_empty(const char *path, struct err *err)
{
    struct http_reply reply;
    return s3_head(path, &reply, err) == 0 && !reply.length ? s3_delete(path, err) : 0;
}

/* _SUCCESS goes first, so that what a failure leaves does not pass for whole. */
static int remove_below(const char *path, struct arena *arena, struct err *err)
{
    s3_objects objects = { 0 }, successes = { 0 }, others = { 0 };
    int rc = s3_list(&(struct s3_listing){ .directory = path, .deep = true }, &objects, arena, err);
    VEC_EACH (object, &objects) {
        s3_objects *group = text_ends_with(object->path, "/" SUCCESS_MARKER) ? &successes : &others;
        vec_push(group, *object);
    }
    if (rc == 0 && (rc = s3_delete_all(&successes, err)) == 0)
        rc = s3_delete_all(&others, err);
    vec_free(&objects);
    vec_free(&successes);
    vec_free(&others);
    return rc;
}

static int remove_file(const struct file_info *file, bool recursive, struct err *err)
{
    if (file->kind == ENTRY_FILE)
        return s3_delete(file->path, err);
    if (!*s3_key(file->path))
        return err_set(err, ERR_INVALID, "%s is a bucket", file->path);
    struct arena arena = { 0 };
    int rc = recursive ? remove_below(file->path, &arena, err)
                       : s3_delete(arena_printf(&arena, "%s/", file->path), err);
    if (rc == 0 && (rc = remove_if_empty(file->path, err)) == 0)
        rc = remove_if_empty(arena_printf(&arena, "%s" OLD_DIRECTORY_MARKER, file->path), err);
    arena_free(&arena);
    return rc;
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static int copy_through_here(const struct file_info *from, struct byte_sink *sink, struct err *err)
{
    struct byte_source *source = read_file(from, 0, err);
    char block[64 * KIB];
    ssize_t got;
    while ((got = source->read(source, block, sizeof block, err)) > 0 &&
           sink->write(sink, (struct slice){ block, (size_t)got }, err) == 0)
        ;
    (void)source->close(source, err);
    return sink->close(sink, got == 0, err) < 0 || got != 0 ? -1 : 0;
}

static int copy_file(const struct file_info *from, const struct write_request *to, struct err *err)
{
    const struct s3_bucket *source = s3_bucket_of(from->path, err);
    const struct s3_bucket *target = source ? s3_bucket_of(to->path, err) : NULL;
    if (!target)
        return -1;
    struct arena arena = { 0 };
    struct s3_object object = object_of(from);
    struct id_text writer = s3_new_writer();
    struct s3_target copy = { to->path, writer.text, !to->replace,
                              s3_attributes_for_copy(from->path, to->path, &arena, err) };
    bool is_one_store =
        is_same_text(source->host, target->host) && is_same_text(source->key_id, target->key_id);
    int rc = !copy.attributes ? -1
             : is_one_store   ? s3_copy(&object, &copy, err)
                              : copy_through_here(from, s3_write_whole(to, copy.attributes), err);
    arena_free(&arena);
    return rc < 0 && err->sys_errno == EEXIST ? err_sys(err, EEXIST, "%s", to->path) : rc;
}

const struct file_ops s3_file_ops = {
    .describe = describe,
    .list = list,
    .read = read_file,
    .write = write_file,
    .make_directory = make_directory,
    .remove = remove_file,
    .list_tree = list_tree,
    .copy = copy_file,
};
