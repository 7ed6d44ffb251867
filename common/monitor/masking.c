#include "monitor/masking.h"

#include <ctype.h>

#include "base/message.h"
#include "base/settings.h"

/* Shorter values, such as 1 or "false", occur by chance: masking them would garble logs. */
#define SHORTEST_SOUGHT 6

static bool has_secret_word(const char *name)
{
    static const char *const words[] = { "secret", "passw", "passphrase", "token", "credential" };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

/* Many of Hadoop's settings are about the keys of records. */
static bool is_about_record_keys(const char *name)
{
    return (setting_is_known(name) && !text_starts_with(name, "fs.")) ||
           strcasestr(name, "output.key.") != NULL;
}

static bool name_is_secret(const char *name)
{
    return text_starts_with(name, STREAMING_VARIABLE_PREFIX) || has_secret_word(name) ||
           text_ends_with(name, ".env") || strstr(name, ".env.") ||
           strcmp(name, "stream.addenvironment") == 0 ||
           (strcasestr(name, "key") && !is_about_record_keys(name));
}

/* A built-in job's --key names a column. */
static bool option_is_secret(const Pb__JobSpec *spec, const char *name)
{
    return text_ends_with(spec->program, ".so") && name_is_secret(name);
}

/* Of a URL whose "://" ends at `at`. A password may have slashes, as AWS's keys do. */
static struct slice user_info_at(const char *at)
{
    size_t host = strcspn(at, "/ \t\n\"'"), word = strcspn(at, " \t\n\"'");
    const char *end = memrchr(at, '@', host), *colon = memchr(at, ':', host);
    if (!end && colon && *at != '[' && colon + 1 + strspn(colon + 1, "0123456789") != at + host)
        end = memchr(at, '@', word);
    return (struct slice){ at, end ? (size_t)(end - at) : 0 };
}

/* Of NAME=VALUE in `text`, if the name is a secret's. A bare key= is sort's or Python's. */
static struct slice secret_value_after(const char *text, const char *equals)
{
    char name[64] = "";
    size_t size = 0;
    for (const char *at = equals; at > text && size < sizeof name - 1; at--, size++)
        if (!isalnum((unsigned char)at[-1]) && !strchr("_-.", at[-1]))
            break;
    memcpy(name, equals - size, size);
    const char *word = name + strspn(name, "-"), *value = equals + 1;
    size = strlen(word);
    if (!has_secret_word(word) && !strcasestr(word, "signature") &&
        !(size > 3 && strcasecmp(word + size - 3, "key") == 0))
        return SLICE_EMPTY;
    if (*value == '"' || *value == '\'')
        return (struct slice){ value + 1, strcspn(value + 1, *value == '"' ? "\"" : "'") };
    return (struct slice){ value, strcspn(value, " \t\n\"'&;") };
}

/* Moves `found`, which starts as { text, 0 }, on to the next credential in `text`. */
static bool next_credential(const char *text, struct slice *found)
{
    for (const char *at = found->data + found->size; (at = strpbrk(at, ":=")); at++) {
        *found = *at == '='                    ? secret_value_after(text, at)
                 : text_starts_with(at, "://") ? user_info_at(at + 3)
                                               : SLICE_EMPTY;
        if (found->size)
            return true;
    }
    return false;
}

void mask_credentials(char *text)
{
    for (struct slice found = { text, 0 }; next_credential(text, &found);)
        memset(text + (found.data - text), '*', found.size);
}

/* Longest first, so that a secret is not spoilt by masking another within it. */
static void seek(struct mask *mask, struct slice secret)
{
    if (secret.size < SHORTEST_SOUGHT)
        return;
    size_t at = 0;
    while (at < mask->secrets.count && mask->secrets.items[at].size > secret.size)
        at++;
    vec_insert(&mask->secrets, at, secret);
    mask->longest = mask->secrets.items[0].size;
}

static void seek_in_value(struct mask *mask, const char *value, bool is_secret)
{
    if (is_secret)
        seek(mask, slice_of(value));
    for (struct slice found = { value, 0 }; next_credential(value, &found);) {
        const char *colon = memchr(found.data, ':', found.size);
        /* A cause may quote the command. There, what leads up to a short one tells it apart. */
        size_t lead = found.size < SHORTEST_SOUGHT
                          ? min_u64((size_t)(found.data - value), SHORTEST_SOUGHT)
                          : 0;
        seek(mask, (struct slice){ found.data - lead, found.size + lead });
        if (colon)
            seek(mask, slice_from(found, (size_t)(colon + 1 - found.data)));
    }
}

struct mask mask_of_job(const Pb__JobSpec *spec)
{
    struct mask mask = { 0 };
    if (spec->replay)
        return mask;
    for (size_t i = 0; i < spec->n_settings; i++)
        seek_in_value(&mask, spec->settings[i]->value, name_is_secret(spec->settings[i]->name));
    for (size_t i = 0; i < spec->n_options; i++)
        seek_in_value(&mask, spec->options[i]->value,
                      option_is_secret(spec, spec->options[i]->name));
    seek_in_value(&mask, spec->output, false);
    return mask;
}

void mask_free(struct mask *mask)
{
    vec_free(&mask->secrets);
}

void mask_whole_secrets(const struct mask *mask, void *bytes, size_t size)
{
    if (!size)
        return;
    char *end = (char *)bytes + size;
    VEC_EACH (secret, &mask->secrets)
        for (char *at = bytes; (at = memmem(at, (size_t)(end - at), secret->data, secret->size));
             at += secret->size)
            memset(at, '*', secret->size);
}

static void mask_end_of_secret(struct slice secret, char *bytes, size_t size)
{
    for (size_t kept = min_u64(secret.size, size); kept >= SHORTEST_SOUGHT; kept--) {
        if (memcmp(bytes, secret.data + secret.size - kept, kept) == 0) {
            memset(bytes, '*', kept);
            return;
        }
    }
}

static void mask_start_of_secret(struct slice secret, char *bytes, size_t size)
{
    char *end = bytes + size;
    for (char *at = bytes; (at = memmem(at, (size_t)(end - at), secret.data, SHORTEST_SOUGHT));
         at++) {
        size_t kept = SHORTEST_SOUGHT;
        while (kept < secret.size && at + kept < end && at[kept] == secret.data[kept])
            kept++;
        if (kept == secret.size || at + kept == end || at[kept] == '`')
            memset(at, '*', kept);
    }
}

void mask_bytes(const struct mask *mask, void *bytes, size_t size)
{
    if (!size)
        return;
    VEC_EACH (secret, &mask->secrets) {
        mask_start_of_secret(*secret, bytes, size);
        mask_end_of_secret(*secret, bytes, size);
    }
}

void mask_text(const struct mask *mask, char *text)
{
    if (text)
        mask_bytes(mask, text, strlen(text));
}

static void mask_failures(const struct mask *mask, Pb__Failure **failures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mask_text(mask, failures[i]->cause);
        mask_bytes(mask, failures[i]->log_tail.data, failures[i]->log_tail.len);
    }
}

void mask_report(const struct mask *mask, Pb__JobReport *report)
{
    mask_failures(mask, report->failures, report->n_failures);
    mask_failures(mask, report->left_out, report->n_left_out);
    for (size_t i = 0; i < report->n_findings; i++)
        mask_text(mask, report->findings[i]->evidence);
}

size_t mask_undecided(const struct mask *mask, struct slice bytes)
{
    size_t most = 0;
    VEC_EACH (secret, &mask->secrets)
        for (size_t size = min_u64(secret->size - 1, bytes.size); size > most; size--)
            if (memcmp(bytes.data + bytes.size - size, secret->data, size) == 0)
                most = size;
    return most;
}

static Pb__Setting *masked(const struct mask *mask, const Pb__Setting *setting, bool is_secret,
                           struct arena *arena)
{
    Pb__Setting *copy = message_clone(arena, &setting->base);
    mask_credentials(copy->value);
    mask_whole_secrets(mask, copy->value, strlen(copy->value));
    if (is_secret)
        copy->value = MASKED_VALUE;
    return copy;
}

Pb__JobSettings *masked_settings(const Pb__JobSpec *spec, struct arena *arena)
{
    struct mask mask = mask_of_job(spec);
    Pb__JobSettings *shown = message_new(arena, &pb__job_settings__descriptor);
    shown->program = arena_strdup(arena, spec->program);
    for (Pb__Setting **s = spec->settings; s && s < spec->settings + spec->n_settings; s++)
        message_append(arena, shown, settings,
                       masked(&mask, *s, name_is_secret((*s)->name), arena));
    for (Pb__Setting **s = spec->options; s && s < spec->options + spec->n_options; s++)
        message_append(arena, shown, options,
                       masked(&mask, *s, option_is_secret(spec, (*s)->name), arena));
    mask_free(&mask);
    return shown;
}
