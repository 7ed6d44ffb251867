#include "client/umask_setting.h"

#include <sys/stat.h>

#define BLANKS " \t\r\n"

/* Takes a run of `letters`, and returns their `bits` together. */
static mode_t take_letters(const char **text, const char *letters, const mode_t *bits)
{
    mode_t sum = 0;
    for (const char *letter; **text && (letter = strchr(letters, **text)); ++*text)
        sum |= bits[letter - letters];
    return sum;
}

/* Like u=rwx,g=rx,o=. As in Hadoop, it starts from no permission at all. */
static bool parse_symbolic(const char *text, mode_t *mask)
{
    mode_t allowed = 0;
    do {
        mode_t who = take_letters(&text, "ugoa", (mode_t[]){ 0700, 070, 07, 0777 });
        char sign = *text++;
        if (sign != '=' && sign != '+' && sign != '-')
            return false;
        who = who ? who : 0777;
        mode_t named = who & take_letters(&text, "rwx", (mode_t[]){ 0444, 0222, 0111 });
        allowed = sign == '-' ? allowed & ~named : (sign == '=' ? allowed & ~who : allowed) | named;
        text += strspn(text, "," BLANKS);
    } while (*text);
    *mask = ~allowed;
    return true;
}

static bool parse(const char *text, mode_t *mask)
{
    char *end;
    *mask = (mode_t)strtoul(text, &end, 8);
    if (end == text)
        return parse_symbolic(text + strspn(text, BLANKS), mask);
    return *mask <= 0777 && !end[strspn(end, BLANKS)];
}

int umask_setting_apply(const struct settings *settings, struct err *err)
{
    const char *text = settings_text(settings, SETTING_UMASK);
    mode_t mask;
    if (!text)
        return 0;
    if (!parse(text, &mask))
        return err_set(err, ERR_INVALID, "%s must be like 027 or u=rwx,g=rx,o=, not '%s'",
                       setting_name(SETTING_UMASK), text);
    (void)umask(umask(077) | (mask & 077));
    return 0;
}
