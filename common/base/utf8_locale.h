/* weft stays in the C locale. Between these two calls, the calling thread alone reads text as
 * UTF-8, for the few library functions that go by the locale. */
#pragma once

#include <locale.h>

/* Changes nothing on a system without such a locale. */
static inline locale_t utf8_locale_enter(void)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return utf8 ? uselocale(utf8) : (locale_t)0;
}

static inline void utf8_locale_leave(locale_t before)
{
    if (before)
        freelocale(uselocale(before));
}
