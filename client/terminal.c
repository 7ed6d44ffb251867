#include "client/terminal.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/mem.h"
#include "base/utf8_locale.h"

bool terminal_can_redraw(int fd)
{
    const char *kind = getenv("TERM");
    return isatty(fd) && kind && *kind && strcmp(kind, "dumb") != 0;
}

bool terminal_has_color(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return terminal_can_redraw(fd) && !(refusal && *refusal);
}

bool terminal_is_ours(int fd)
{
    pid_t foreground = tcgetpgrp(fd);
    return foreground <= 0 || foreground == getpgrp();
}

size_t terminal_columns(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

struct extent {
    size_t bytes, columns;
};

static struct extent measure(const char *text, size_t most_columns)
{
    struct extent extent = { 0 };
    size_t size = strlen(text);
    while (extent.bytes < min_u64(size, most_columns) && (uint8_t)text[extent.bytes] < 0x80)
        extent.columns = ++extent.bytes;
    if (extent.bytes == size)
        return extent;
    locale_t before = utf8_locale_enter();
    while (extent.bytes < size) {
        wchar_t character = L'?';
        size_t step =
            mbrtowc(&character, text + extent.bytes, size - extent.bytes, &(mbstate_t){ 0 });
        int width = wcwidth(character);
        size_t columns = extent.columns + (width < 0 ? 1 : (size_t)width);
        if (columns > most_columns)
            break;
        extent = (struct extent){ extent.bytes + (step > size ? 1 : step), columns };
    }
    utf8_locale_leave(before);
    return extent;
}

size_t text_columns(const char *text)
{
    return measure(text, SIZE_MAX).columns;
}

size_t text_fitting(const char *text, size_t columns)
{
    return measure(text, columns).bytes;
}
