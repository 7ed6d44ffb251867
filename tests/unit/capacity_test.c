#include "base/capacity.h"
#include "base/file.h"
#include "tests/unit/support.h"

#define V2_MOUNT "30 24 0:26 / @/fs rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNTS(root)                                                                            \
    "31 24 0:27 " root " @/cpuset rw - cgroup cgroup rw,cpuset\n"                                  \
    "32 24 0:28 " root " @/cpu,cpuacct ro master:1 - cgroup cgroup rw,cpu,cpuacct\n"               \
    "33 24 0:29 " root " @/memory ro - cgroup cgroup rw,memory\n"

static const struct capacity machine = { 16, 8000 };

/* "@" in the mounts stands for the test's directory. */
static const struct host {
    const char *memberships, *mounts, *files[5][2];
    struct capacity expected;
} hosts[] = {
    { "", "", .expected = { 16, 8000 } },
    { "0::/\n",
      V2_MOUNT,
      { { "fs/cpu.max", "max 100000\n" }, { "fs/memory.max", "max\n" } },
      { 16, 8000 } },
    { "0::/\n",
      V2_MOUNT,
      { { "fs/cpu.max", "150000 100000\n" }, { "fs/memory.max", "536870912\n" } },
      { 2, 512 } },
    { "0::/\n",
      V2_MOUNT,
      { { "fs/cpu.max", "6400000 100000\n" }, { "fs/memory.max", "68719476736\n" } },
      { 16, 8000 } },
    { "0::/a/b:c\n",
      V2_MOUNT,
      { { "fs/a/cpu.max", "30000 10000\n" },
        { "fs/a/b:c/cpu.max", "800000 100000\n" },
        { "fs/a/memory.max", "4294967296\n" },
        { "fs/a/b:c/memory.high", "1073741824\n" },
        { "memory.max", "1048576\n" } },
      { 3, 1024 } },
    { "0::/../other\n", V2_MOUNT, { { "fs/memory.max", "1048576\n" } }, { 16, 8000 } },
    { "0::/\n",
      "30 24 0:26 / @/my\\040fs rw - cgroup2 none rw\n",
      { { "my fs/cpu.max", "1000 100000\n" } },
      { 1, 8000 } },
    { "5:cpuset:/x\n4:cpu,cpuacct:/docker/1\n3:memory:/docker/1\n0::/\n",
      V2_MOUNT V1_MOUNTS("/docker/1"),
      { { "cpu,cpuacct/cpu.cfs_quota_us", "250000\n" },
        { "cpu,cpuacct/cpu.cfs_period_us", "100000\n" },
        { "memory/memory.limit_in_bytes", "9223372036854771712\n" },
        { "memory/memory.stat", "cache 0\nhierarchical_memory_limit 2147483648\n" } },
      { 3, 2048 } },
    { "4:cpu,cpuacct:/a/b\n3:memory:/a/b\n",
      V1_MOUNTS("/"),
      { { "cpu,cpuacct/a/b/cpu.cfs_quota_us", "-1\n" },
        { "cpu,cpuacct/a/b/cpu.cfs_period_us", "100000\n" },
        { "cpu,cpuacct/a/cpu.cfs_quota_us", "400000\n" },
        { "cpu,cpuacct/a/cpu.cfs_period_us", "100000\n" },
        { "memory/a/memory.limit_in_bytes", "104857600\n" } },
      { 4, 100 } },
    { "3:memory:/docker/12\n",
      V1_MOUNTS("/docker/1"),
      { { "memory/memory.limit_in_bytes", "1048576\n" } },
      { 16, 8000 } },
};

static void put(const char *dir, const char *name, const char *text, struct arena *arena)
{
    struct err err;
    const char *path = arena_printf(arena, "%s/%s", dir, name);
    char *parent = path_parent(path);
    ck_assert_ok(dir_create(parent, 0700, &err), &err);
    ck_assert_ok(file_create(path, 0600, slice_of(text), &err), &err);
    free(parent);
}

START_TEST(the_lowest_limit_in_sight_holds)
{
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        const struct host *host = &hosts[i];
        const char *dir = test_path(&arena, arena_printf(&arena, "host-%zu", i));
        struct buf mounts = { 0 };
        for (const char *at = host->mounts; *at; at++)
            buf_append(&mounts, *at == '@' ? slice_of(dir) : (struct slice){ at, 1 });
        put(dir, "cgroup", host->memberships, &arena);
        put(dir, "mountinfo", buf_text(&mounts), &arena);
        for (size_t file = 0; file < COUNT_OF(host->files) && host->files[file][0]; file++)
            put(dir, host->files[file][0], host->files[file][1], &arena);
        struct capacity found = capacity_within_cgroups(machine, dir);
        ck_assert_msg(found.cores == host->expected.cores &&
                          found.memory_mb == host->expected.memory_mb,
                      "host %zu: %u cores and %u MB", i, found.cores, found.memory_mb);
        buf_free(&mounts);
    }
    arena_free(&arena);
}

SUITE("capacity", the_lowest_limit_in_sight_holds)
