/* What /proc says of a process's cgroups, mounts and children, and the limits in a cgroup's files.
 * All of them are files in the fuzzer's own directory. */
#include <inttypes.h>

#include "base/capacity.h"
#include "base/cgroup.h"
#include "base/file.h"
#include "base/process.h"
#include "tests/fuzz/daemons.h"

static void find_in_any_text(struct slice *input)
{
    struct cgroup_view view = { .memberships = draw_text(input) };
    view.mounts = draw_text(input);
    struct cgroup found = cgroup_find(&view, "memory", &fuzz_arena);
    REQUIRE(!found.dir ||
            (found.mount_size <= strlen(found.dir) && strchr("/", found.dir[found.mount_size]) &&
             !text_starts_with(found.dir + found.mount_size, "/../")));
}

static const char *mount_line(const char *point, bool is_v2)
{
    struct buf line = { 0 };
    buf_printf(&line, "30 20 0:26 / ");
    for (; *point; point++)
        buf_printf(&line, strchr(" \t\n\\", *point) ? "\\%03o" : "%c", *point);
    buf_printf(&line, " rw shared:9 - %s\n",
               is_v2 ? "cgroup2 cgroup2 rw" : "cgroup cgroup rw,cpu,memory");
    return arena_copy(&fuzz_arena, fuzz_keep(&line));
}

static const char *membership_line(const char *name, bool is_v2)
{
    return arena_printf(&fuzz_arena, "%s:/%s.scope\n", is_v2 ? "0:" : "4:cpu,memory", name);
}

/* Whatever the names are, the cgroup is found where the kernel says. */
static void find_by_any_names(struct slice *input)
{
    bool is_v2 = draw_below(input, 2);
    const char *point = arena_printf(&fuzz_arena, "/%s", draw_text(input));
    char *name = draw_text(input);
    name[strcspn(name, "/\n")] = '\0';
    struct cgroup_view view = { membership_line(name, is_v2), mount_line(point, is_v2) };
    struct cgroup found = cgroup_find(&view, "memory", &fuzz_arena);
    REQUIRE(found.dir && found.is_v2 == is_v2 && found.mount_size == strlen(point));
    REQUIRE(strcmp(found.dir, arena_printf(&fuzz_arena, "%s/%s.scope", point, name)) == 0);
}

/* The files of a cgroup's parent say anything. They can lower what its own allow, but not to 0. */
static void read_any_limits(struct slice *input)
{
    static const char *const files[][2] = { { "cgroup/cpu.cfs_quota_us", "cgroup/cpu.max" },
                                            { "cgroup/cpu.cfs_period_us", "cgroup/memory.max" },
                                            { "cgroup/memory.stat", "cgroup/memory.high" } };
    bool is_v2 = draw_below(input, 2);
    uint32_t own_mb = 1 + draw_below(input, 256);
    struct err err;
    REQUIRE_OK(dir_create(fuzz_path("cgroup/own.scope"), 0700, &err), &err);
    REQUIRE_OK(dir_create(fuzz_path("process"), 0700, &err), &err);
    fuzz_file("process/cgroup", slice_of(membership_line("own", is_v2)));
    fuzz_file("process/mountinfo", slice_of(mount_line(fuzz_path("cgroup"), is_v2)));
    fuzz_file(is_v2 ? "cgroup/own.scope/memory.max" : "cgroup/own.scope/memory.limit_in_bytes",
              slice_of(arena_printf(&fuzz_arena, "%" PRIu64 "\n", own_mb * MIB)));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        fuzz_file(files[i][is_v2], slice_of(draw_text(input)));
    struct capacity allowed =
        capacity_within_cgroups((struct capacity){ 64, 1000 }, fuzz_path("process"));
    REQUIRE(allowed.cores >= 1 && allowed.cores <= 64);
    REQUIRE(allowed.memory_mb >= 1 && allowed.memory_mb <= own_mb);
}

static void print_child(pid_t child, void *list)
{
    buf_printf(list, "%d ", child);
}

static void list_children(struct slice *input)
{
    struct buf listed = { 0 }, visited = { 0 };
    while (input->size)
        print_child((pid_t)(1 + 63 * draw_place(input, UINT16_MAX)), &listed);
    struct slice children = fuzz_keep(&listed);
    struct err err;
    REQUIRE_OK(dir_create(fuzz_path("threads/1"), 0700, &err), &err);
    fuzz_file("threads/1/children", children);
    process_each_child(fuzz_path("threads"), print_child, &visited);
    REQUIRE(slice_equal(fuzz_keep(&visited), children));
}

void run_cgroups(struct slice input)
{
    static void (*const readers[])(struct slice *) = { find_in_any_text, find_by_any_names,
                                                       read_any_limits, list_children };
    DRAW_FROM(&input, readers)(&input);
}

void seed_cgroups(void)
{
    SEED("0", "5:cpu:/a\n4:memory:/pod/b\n0::/\n",
         "3 2 0:2 /pod /sys/a\\040b rw - cgroup x rw,memory\n");
    SEED("11", "sys/a b - cgroup", "user:1");
    SEED("21z", "150000 100000\n", "max\n", "3145728\n");
    SEED("20z", "-1\n", "100000\n", "cache 0\nhierarchical_memory_limit 3145728\n");
    fuzz_seed("3", varied_choices(0, 1500)); /* more than one read takes */
}
