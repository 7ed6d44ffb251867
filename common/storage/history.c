#include "storage/history.h"

#include <endian.h>
#include <openssl/evp.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/ids.h"
#include "net/digest.h"
#include "storage/storage.h"

char *history_path(const char *root, const char *job, const char *name, struct arena *arena,
                   struct err *err)
{
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (job_id_is_valid(job) && size && size < 100 && !name[size])
        return arena_printf(arena, "%s/%s/%s", root, job, name);
    err_format(err, ERR_INVALID, "'%.80s' is not a job's id, or '%.80s' not one of its files", job,
               name);
    return NULL;
}

int history_write(const char *root, const char *job, const char *name, uint64_t offset,
                  struct slice bytes, struct err *err)
{
    struct arena arena = { 0 };
    const char *path = history_path(root, job, name, &arena, err);
    int rc = !path || dir_create(arena_printf(&arena, "%s/%s", root, job), 0700, err) < 0
                 ? -1
                 : file_write_piece(path, 0600, offset, bytes, err);
    arena_free(&arena);
    return rc;
}

uint64_t history_size(const char *root, const char *job, const char *name)
{
    struct arena arena = { 0 };
    struct err malformed;
    struct stat file;
    const char *path = history_path(root, job, name, &arena, &malformed);
    uint64_t size = path && stat(path, &file) == 0 ? (uint64_t)file.st_size : 0;
    arena_free(&arena);
    return size;
}

uint64_t history_offset_of(const char *root, const Pb__ReadHistory *request)
{
    uint64_t size =
        request->has_most_from_end ? history_size(root, request->job, request->name) : 0;
    return max_u64(request->offset, size - min_u64(size, request->most_from_end));
}

int history_read(const char *root, const char *job, const char *name, uint64_t offset, size_t limit,
                 struct buf *out, struct err *err)
{
    struct arena arena = { 0 };
    const char *path = history_path(root, job, name, &arena, err);
    int rc = path ? file_read_piece(path, offset, limit, out, err) : -1;
    arena_free(&arena);
    return rc;
}

void history_cipher(const char *secret_text, const char *job, const char *name, uint64_t offset,
                    char *bytes, size_t size)
{
    char *label = xasprintf("weft history %s/%s", job, name);
    struct digest key = digest_hmac(slice_of(secret_text), label);
    uint8_t skipped[16] = { 0 }, *data = (uint8_t *)bytes;
    const uint64_t counter[2] = { 0, htobe64(offset / sizeof skipped) };
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int done;
    bool ok = cipher &&
              EVP_EncryptInit(cipher, EVP_aes_256_ctr(), key.bytes, (const uint8_t *)counter) &&
              EVP_EncryptUpdate(cipher, skipped, &done, skipped, (int)(offset % sizeof skipped));
    for (size_t at = 0; ok && at < size; at += GIB)
        ok = EVP_EncryptUpdate(cipher, data + at, &done, data + at, (int)min_u64(size - at, GIB));
    if (!ok)
        abort();
    EVP_CIPHER_CTX_free(cipher);
    free(label);
}

char **history_list(const char *root, const char *job, struct arena *arena)
{
    struct err none;
    char **names = job_id_is_valid(job)
                       ? storage_posix.list(arena_printf(arena, "%s/%s", root, job), arena, &none)
                       : NULL;
    return names ? names : arena_array(arena, char *, 1);
}

static int compare_newest_first(const void *a, const void *b)
{
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

void history_prune(const char *root, size_t most_jobs)
{
    struct arena arena = { 0 };
    struct err ignored; /* the next pruning tries again */
    char **jobs = storage_posix.list(root, &arena, &ignored);
    size_t count = 0;
    for (char **name = jobs; name && *name; name++)
        if (job_id_is_valid(*name))
            jobs[count++] = *name;
    if (count > most_jobs)
        qsort(jobs, count, sizeof *jobs, compare_newest_first);
    for (size_t i = most_jobs; i < count; i++)
        (void)dir_remove(arena_printf(&arena, "%s/%s", root, jobs[i]), &ignored);
    arena_free(&arena);
}
