/* Linked into weft for `make coverage`. gcc writes a process's counts when it calls exit(), but
 * weft's processes also end by _exit() or a signal, and change uid. So they all count in one
 * mapped file, which outlives them. A last run with WRITE_COVERAGE=1 writes it out for gcov. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): gcc's and ld's names */
void __gcov_dump(void);
void __wrap___gcov_exit(void);

void __wrap___gcov_exit(void)
{
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

extern char counters_start[], counters_end[];

/* A process that cannot reach the file, as under an account that the build is closed to, goes
 * uncounted. */
__attribute__((constructor)) static void share_counters(void)
{
    int fd = open(COUNTERS_FILE, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    off_t size = counters_end - counters_start;
    if ((lseek(fd, 0, SEEK_END) != size && ftruncate(fd, size) < 0) ||
        mmap(counters_start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
            MAP_FAILED) {
        perror(COUNTERS_FILE);
        abort();
    }
    (void)close(fd);
    if (getenv("WRITE_COVERAGE")) {
        __gcov_dump();
        _exit(0);
    }
}
