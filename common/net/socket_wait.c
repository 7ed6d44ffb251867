#include "net/socket_wait.h"

#include <errno.h>

#include "base/awake_clock.h"
#include "base/mem.h"

bool socket_await(int fd, short events, const struct socket_wait *wait)
{
    struct pollfd watched[] = { { fd, events, 0 }, { wait->cancel_fd, POLLIN, 0 } };
    /* In steps, as a stall of any length then uses up only one. */
    for (uint64_t left = wait->timeout_ms; left;) {
        uint64_t step = min_u64(left, STALL_MS);
        int ready = poll(watched, COUNT_OF(watched), (int)step);
        if (ready > 0) {
            errno = watched[1].revents ? ECANCELED : 0;
            return errno == 0;
        }
        if (ready == 0 || errno != EINTR)
            left -= step;
    }
    errno = ETIMEDOUT;
    return false;
}
