/* Processes that outlived both their container and its worker, which were killed together.
 *
 * All that a worker starts inherits a mark that stands for its scratch directory, and the next
 * worker there kills whatever bears it. `lock_fd` is that directory's lock, which must be held. */
#pragma once

/* Marks this process, and so its descendants. */
void strays_mark(int lock_fd);
void strays_kill(int lock_fd);
