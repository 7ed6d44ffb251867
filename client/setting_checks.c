#include "client/setting_checks.h"

#include "base/class_search.h"
#include "client/report.h"

static int check_name(const struct setting *given, bool is_lenient, struct err *err)
{
    const char *meant = setting_suggestion(given->name);
    if (meant && !is_lenient)
        return err_set(err, ERR_INVALID, "unknown setting %s; did you mean %s?", given->name,
                       meant);
    if (meant)
        report_note("%s has no effect; did you mean %s?", given->name, meant);
    return 0;
}

/* Like \t, \r\n or \u0001, but not like \newpage. */
static bool is_all_escapes(const char *text)
{
    do {
        if (text[0] != '\\' || !text[1] || !strchr("tnrux0", text[1]))
            return false;
        text += 2 + (strchr("ux0", text[1]) ? strspn(text + 2, "0123456789abcdefABCDEF") : 0);
    } while (*text);
    return true;
}

static int check_escapes(const struct setting *given, bool is_lenient, struct err *err)
{
    bool separates =
        text_ends_with(given->name, ".separator") || text_ends_with(given->name, ".delimiter");
    if (!separates || !setting_is_known(given->name) || !is_all_escapes(given->value))
        return 0;
    err_format(err, ERR_INVALID,
               "%s is taken as typed, backslash and all; in bash, $'%s' gives the character",
               given->name, given->value);
    if (is_lenient)
        report_note("%s", err->text);
    return is_lenient ? 0 : -1;
}

/* Hadoop Streaming refuses these too. To ignore one would be to run another job than was meant,
 * unless it names the default, or is for reducers that the job does not have. */
static int check_new_api(const struct settings *settings, struct err *err)
{
    static const struct {
        const char *name, *usual;
        enum setting_id instead;
        bool needs_reducers;
    } classes[] = {
        { "mapreduce.job.inputformat.class", "TextInputFormat", SETTING_INPUT_FORMAT, false },
        { "mapreduce.job.map.class", "Mapper", SETTING_MAP_CLASS, false },
        { "mapreduce.job.partitioner.class", "HashPartitioner", SETTING_PARTITIONER, true },
        { "mapreduce.job.reduce.class", "Reducer", SETTING_REDUCE_CLASS, true },
        { "mapreduce.job.outputformat.class", "TextOutputFormat", SETTING_OUTPUT_FORMAT, false },
    };
    bool is_map_only =
        settings_has(settings, SETTING_REDUCES) && !settings_integer(settings, SETTING_REDUCES);
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        struct class_search search = { .typed = settings_find(settings, classes[i].name) };
        if (search.typed && !(is_map_only && classes[i].needs_reducers) &&
            !class_search_try(&search, NULL, classes[i].usual))
            return err_set(err, ERR_INVALID, "%s is for Hadoop's Java jobs; use %s",
                           classes[i].name, setting_name(classes[i].instead));
    }
    return 0;
}

int setting_checks_find_slips(const struct settings *settings, struct err *err)
{
    bool is_lenient = settings_follow_hadoop(settings);
    VEC_EACH (given, &settings->given)
        if (check_name(given, is_lenient, err) < 0 || check_escapes(given, is_lenient, err) < 0)
            return -1;
    return 0;
}

int setting_checks_refuse_absent(const struct settings *settings, struct err *err)
{
    if (settings_flag(settings, SETTING_ENCRYPT_SCRATCH))
        return err_set(err, ERR_INVALID,
                       "%s: weft does not encrypt scratch files; keep them on an encrypted disk, "
                       "and set this to false",
                       setting_name(SETTING_ENCRYPT_SCRATCH));
    return check_new_api(settings, err);
}
