#include "base/settings.h"

#include <ctype.h>
#include <stdarg.h>

#include "base/text.h"

enum setting_type {
    TYPE_TEXT,
    TYPE_BOOLEAN,
    TYPE_INTEGER,
    TYPE_BYTES,
    TYPE_FRACTION,
    TYPE_CHOICE
};

static const struct known_setting {
    const char *name, *old_names, *fallback, *help, *choices;
    enum setting_type type;
    double low, high;
} known_settings[] = {
#define TEXT .type = TYPE_TEXT
#define BOOLEAN .type = TYPE_BOOLEAN
#define BYTES .type = TYPE_BYTES
#define INTEGER(from, to) .type = TYPE_INTEGER, .low = (from), .high = (double)(to)
#define FRACTION(from, to) .type = TYPE_FRACTION, .low = (from), .high = (to)
#define CHOICE(words) .type = TYPE_CHOICE, .choices = (words)
#define SETTING(id, current, old, kind, default_value, text)                                       \
    { .name = (current), .old_names = (old), .fallback = (default_value), .help = (text), kind },
#include "base/settings.def"
#undef SETTING
};

/* Where `words` has `word`, or NULL. */
static const char *find_word(const char *word, const char *words,
                             int (*compare)(const char *, const char *, size_t))
{
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (compare(words, word, size) == 0 && !word[size])
            return words;
    }
    return NULL;
}

/* The part of `name` that stands where the pattern has its star, or an empty one. */
static struct slice match_pattern(const char *pattern, const char *name)
{
    const char *star = text_starts_with(name, "weft.") ? strchr(pattern, '*') : NULL;
    size_t before = star ? (size_t)(star - pattern) : 0;
    if (!star || strncmp(name, pattern, before) != 0 || !text_ends_with(name + before, star + 1))
        return SLICE_EMPTY;
    return (struct slice){ name + before, strlen(name + before) - strlen(star + 1) };
}

char *setting_subject(enum setting_id id, const char *name)
{
    struct slice subject = match_pattern(known_settings[id].name, name);
    return subject.size ? xasprintf("%.*s", (int)subject.size, subject.data) : NULL;
}

static const char *stored_name(const struct known_setting *known, const char *name)
{
    return known && !strchr(known->name, '*') ? known->name : name;
}

static const struct known_setting *find_known(const char *name)
{
    for (const struct known_setting *k = known_settings; k < known_settings + SETTING_COUNT; k++)
        if (strcmp(name, k->name) == 0 || find_word(name, k->old_names, strncmp) ||
            match_pattern(k->name, name).size)
            return k;
    return NULL;
}

const char *setting_name(enum setting_id id)
{
    return known_settings[id].name;
}

bool setting_is_known(const char *name)
{
    return find_known(name) != NULL;
}

const char *setting_current_name(const char *name)
{
    return stored_name(find_known(name), name);
}

const char *setting_suggestion(const char *name)
{
    if (find_known(name))
        return NULL;
    for (const struct known_setting *k = known_settings; k < known_settings + SETTING_COUNT; k++)
        if (text_is_near(name, k->name) || (*k->old_names && text_is_near(name, k->old_names)))
            return k->name;
    return NULL;
}

bool settings_parse_bytes(const char *text, int64_t *bytes)
{
    static const char units[] = "kmgt";
    char *end;
    unsigned long long count = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    end += unit != NULL;
    end += tolower((unsigned char)*end) == 'b';
    *bytes = (int64_t)(count << shift);
    return isdigit((unsigned char)*text) && !*end && count <= (uint64_t)INT64_MAX >> shift;
}

/* Also gives a choice its proper letter case. */
static bool is_valid(const struct known_setting *known, char *value)
{
    int64_t integer;
    char *end;
    switch (known->type) {
    case TYPE_TEXT:
        return true;
    case TYPE_BOOLEAN:
        return strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0;
    case TYPE_INTEGER:
        return text_to_integer(value, &integer) && (double)integer >= known->low &&
               (double)integer <= known->high;
    case TYPE_BYTES:
        return settings_parse_bytes(value, &integer);
    case TYPE_FRACTION: {
        double fraction = strtod(value, &end);
        end += end != value && *end == 'f'; /* as Java's floats are often written */
        return end != value && !*end && fraction >= known->low && fraction <= known->high;
    }
    case TYPE_CHOICE: {
        const char *choice = find_word(value, known->choices, strncasecmp);
        for (size_t i = 0; choice && value[i]; i++)
            value[i] = choice[i];
        return choice != NULL;
    }
    }
    return false;
}

static void describe_values(const struct known_setting *known, struct buf *out)
{
    switch (known->type) {
    case TYPE_TEXT:
        buf_printf(out, "text");
        break;
    case TYPE_BOOLEAN:
        buf_printf(out, "true or false");
        break;
    case TYPE_INTEGER:
        buf_printf(out, "a whole number from %.0f ", known->low);
        if (known->high < (double)INT64_MAX)
            buf_printf(out, "to %.0f", known->high);
        else
            buf_printf(out, "up");
        break;
    case TYPE_BYTES:
        buf_printf(out, "bytes, such as 4096 or 64m");
        break;
    case TYPE_FRACTION:
        buf_printf(out, "a number from %g to %g", known->low, known->high);
        break;
    case TYPE_CHOICE:
        buf_printf(out, "one of: %s", known->choices);
        break;
    }
}

static struct setting *find_given(const struct settings *settings, const char *current_name)
{
    VEC_EACH (given, &settings->given)
        if (strcmp(given->name, current_name) == 0)
            return given;
    return NULL;
}

static void store(struct settings *settings, const char *current_name, const char *value)
{
    struct setting *given = find_given(settings, current_name);
    char *copy = xstrdup(value);
    if (given) {
        free(given->value);
        given->value = copy;
    } else {
        vec_push(&settings->given, (struct setting){ xstrdup(current_name), copy });
    }
}

int settings_refuse_more(struct err *err)
{
    return err_set(err, ERR_INVALID, "the limit is %d settings; ship other data as a file",
                   MOST_SETTINGS);
}

int settings_set(struct settings *settings, const char *name, const char *value, struct err *err)
{
    const struct known_setting *known = find_known(name);
    if (!known && text_starts_with(name, "weft.")) {
        const char *suggestion = setting_suggestion(name);
        if (suggestion)
            return err_set(err, ERR_INVALID, "unknown setting %s; did you mean %s?", name,
                           suggestion);
        return err_set(err, ERR_INVALID, "unknown setting %s; `weft settings` lists them", name);
    }
    bool is_fixed_name = known && !strchr(known->name, '*');
    if (!is_fixed_name && settings->given.count >= MOST_SETTINGS && !find_given(settings, name))
        return settings_refuse_more(err);
    if (!known || known->type == TYPE_TEXT) {
        store(settings, stored_name(known, name), value);
        return 0;
    }
    char *copy = xstrdup(value), *trimmed = text_trim(copy);
    struct buf expected = { 0 };
    int rc = 0;
    if (is_valid(known, trimmed)) {
        store(settings, stored_name(known, name), trimmed);
    } else {
        describe_values(known, &expected);
        rc = err_set(err, ERR_INVALID, "%s is '%s' but must be %s", name, value,
                     buf_text(&expected));
    }
    buf_free(&expected);
    free(copy);
    return rc;
}

/* A file's values lose the blanks around them; those on a command line are exact. */
static int assign(struct settings *settings, const char *text, bool trim_value, struct err *err)
{
    char *copy = xstrdup(text), *value = copy;
    const char *name = text_trim(strsep(&value, "="));
    int rc = value && *name && !strpbrk(name, " \t")
                 ? settings_set(settings, name, trim_value ? text_trim(value) : value, err)
                 : err_set(err, ERR_INVALID, "'%s' is not a setting: write name=value", text);
    free(copy);
    return rc;
}

int settings_assign(struct settings *settings, const char *assignment, struct err *err)
{
    return assign(settings, assignment, false, err);
}

void settings_put(struct settings *settings, enum setting_id id, const char *format, ...)
{
    char *value;
    va_list args;
    va_start(args, format);
    if (vasprintf(&value, format, args) < 0)
        abort();
    va_end(args);
    store(settings, setting_name(id), value);
    free(value);
}

int settings_load(struct settings *settings, const char *path, struct err *err)
{
    struct buf file = { 0 };
    int rc = text_read_file(path, 16 * MIB, &file, err);
    char *rest = buf_text(&file);
    for (unsigned number = 1; rc == 0 && rest; number++) {
        const char *line = text_trim(strsep(&rest, "\n"));
        if (!*line || *line == '#' || assign(settings, line, true, err) == 0)
            continue;
        if (!strchr(line, '=') && text_ends_like_secret(line))
            err_format(err, ERR_INVALID,
                       "it looks like a secret or token, whose file is named with --secret-file");
        rc = err_wrap(err, "%s, line %u", path, number);
    }
    buf_free(&file);
    return rc;
}

void settings_unset(struct settings *settings, enum setting_id id)
{
    struct setting *given = find_given(settings, setting_name(id));
    if (!given)
        return;
    free(given->name);
    free(given->value);
    vec_remove(&settings->given, given - settings->given.items, 1);
}

struct settings settings_copy(const struct settings *settings)
{
    struct settings copy = { 0 };
    VEC_EACH (given, &settings->given)
        store(&copy, given->name, given->value);
    return copy;
}

void settings_free(struct settings *settings)
{
    VEC_EACH (given, &settings->given) {
        free(given->name);
        free(given->value);
    }
    vec_free(&settings->given);
}

const char *settings_find(const struct settings *settings, const char *name)
{
    const struct setting *given = find_given(settings, setting_current_name(name));
    return given ? given->value : NULL;
}

bool settings_has(const struct settings *settings, enum setting_id id)
{
    return find_given(settings, setting_name(id)) != NULL;
}

const char *settings_text(const struct settings *settings, enum setting_id id)
{
    const struct setting *given = find_given(settings, setting_name(id));
    return given ? given->value : known_settings[id].fallback;
}

int64_t settings_integer(const struct settings *settings, enum setting_id id)
{
    const char *text = settings_text(settings, id);
    int64_t value = 0;
    if (text && !text_to_integer(text, &value))
        (void)settings_parse_bytes(text, &value);
    return value;
}

double settings_fraction(const struct settings *settings, enum setting_id id)
{
    const char *text = settings_text(settings, id);
    return text ? strtod(text, NULL) : 0;
}

bool settings_flag(const struct settings *settings, enum setting_id id)
{
    const char *text = settings_text(settings, id);
    return text && strcasecmp(text, "true") == 0;
}

int settings_refuse_empty(const struct settings *settings, enum setting_id id, struct err *err)
{
    const char *text = settings_text(settings, id);
    if (!text || *text)
        return 0;
    return err_set(err, ERR_INVALID, "%s is empty; give it a value or leave it out",
                   setting_name(id));
}

void settings_print_reference(FILE *out)
{
    struct buf table = { 0 };
    buf_printf(&table,
               "| Setting | Old names | Value | Default | Meaning |\n|---|---|---|---|---|\n");
    for (const struct known_setting *k = known_settings; k < known_settings + SETTING_COUNT; k++) {
        const char *fallback = k->fallback ? k->fallback : "";
        buf_printf(&table, "| `%s` | %s | ", k->name, k->old_names);
        describe_values(k, &table);
        buf_printf(&table, " | %s | %s |\n", strcmp(fallback, "\t") ? fallback : "tab", k->help);
    }
    (void)fputs(buf_text(&table), out);
    buf_free(&table);
}
