/* weft settings */
#include "base/settings.h"
#include "client/commands.h"
#include "client/options.h"

int command_settings(const struct invocation *invocation, struct err *err)
{
    struct command_line line = {
        .name = "weft settings",
        .usage = "",
        .about = "Prints every setting, as a Markdown table.",
        .example = "weft settings | grep memory",
    };
    text_list operands = { 0 };
    int status = options_parse(&line, invocation->arguments, &operands, err);
    if (status == 0)
        settings_print_reference(stdout);
    vec_free(&operands);
    return status;
}
