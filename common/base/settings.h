/* A set of name=value settings. Those in settings.def are checked and go by their current name;
 * any other name is kept as it is, for the job's own use. A zeroed set is empty. */
#pragma once

#include <stdio.h>

#include "base/vec.h"

#define MOST_SETTINGS 10000

enum setting_id {
#define SETTING(id, ...) SETTING_##id,
#include "base/settings.def"
#undef SETTING
    SETTING_COUNT
};

struct setting {
    char *name, *value;
};

struct settings {
    VEC(struct setting) given; /* in the order first given */
};

const char *setting_name(enum setting_id id);
bool setting_is_known(const char *name); /* under any of its names */
/* For a setting whose name has a `*`: what stands there in `name`, to free, or NULL if `name` is
 * not of that setting. */
char *setting_subject(enum setting_id id, const char *name);
/* The current name for an old one; any other name is returned as it is. */
const char *setting_current_name(const char *name);
/* The known name that an unknown one seems to be a slip for, or NULL. */
const char *setting_suggestion(const char *name);

/* Replaces any earlier value. Refuses a bad value, and an unknown name that begins with "weft.". */
int settings_set(struct settings *settings, const char *name, const char *value, struct err *err);
/* The same for "name=value". */
int settings_assign(struct settings *settings, const char *assignment, struct err *err);
/* For values that weft itself makes; they are not checked. */
void settings_put(struct settings *settings, enum setting_id id, const char *format, ...)
    PRINTF_LIKE(3);
/* Reads "name = value" lines and # comments. */
int settings_load(struct settings *settings, const char *path, struct err *err);
void settings_unset(struct settings *settings, enum setting_id id);
struct settings settings_copy(const struct settings *settings);
void settings_free(struct settings *settings);

/* The value given under any of its names, or NULL. Valid until that setting changes. */
const char *settings_find(const struct settings *settings, const char *name);
bool settings_has(const struct settings *settings, enum setting_id id);

/* The given value or the default; with neither, NULL, 0 or false. */
const char *settings_text(const struct settings *settings, enum setting_id id);
int64_t settings_integer(const struct settings *settings, enum setting_id id); /* bytes too */
double settings_fraction(const struct settings *settings, enum setting_id id);
bool settings_flag(const struct settings *settings, enum setting_id id);
/* Fails if the setting is given as an empty text. */
int settings_refuse_empty(const struct settings *settings, enum setting_id id, struct err *err);

static inline bool settings_follow_hadoop(const struct settings *settings)
{
    return strcmp(settings_text(settings, SETTING_RULES), "hadoop") == 0;
}

/* A count of bytes with an optional k, m, g or t. */
bool settings_parse_bytes(const char *text, int64_t *bytes);
/* Prints the table of known settings as Markdown. */
void settings_print_reference(FILE *out);
/* Returns -1, saying that there are more than MOST_SETTINGS. */
int settings_refuse_more(struct err *err);

/* -cmdenv NAME=VALUE travels as a setting with this before NAME. */
#define STREAMING_VARIABLE_PREFIX "stream.cmdenv."
