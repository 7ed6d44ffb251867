#include "job/loader.h"

#include <dlfcn.h>

#include "base/buf.h"

/* The linker makes these from the section that WEFT_JOB() fills. */
extern const struct weft_job *const built_ins_start[] __asm__("__start_built_in_jobs");
extern const struct weft_job *const built_ins_end[] __asm__("__stop_built_in_jobs");

const struct weft_job *const *job_built_ins(size_t *count)
{
    *count = ((uintptr_t)built_ins_end - (uintptr_t)built_ins_start) / sizeof *built_ins_start;
    return built_ins_start;
}

bool job_is_shared_object(const char *name)
{
    return text_ends_with(name, ".so");
}

static const struct weft_job *find_built_in(const char *name, struct err *err)
{
    size_t count;
    const struct weft_job *const *jobs = job_built_ins(&count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(jobs[i]->name, name) == 0)
            return jobs[i];
    struct buf names = { 0 };
    for (size_t i = 0; i < count; i++)
        buf_printf(&names, "%s, ", jobs[i]->name);
    err_format(err, ERR_INVALID, "unknown job '%s'; use %sor a .c or .so file", name,
               buf_text(&names));
    buf_free(&names);
    return NULL;
}

static const char *fault_of(const struct weft_job *job)
{
    if (!job)
        return "it has no WEFT_JOB()";
    if (job->api_version != WEFT_API_VERSION)
        return "it was compiled for another version of weft/job.h; compile it again";
    return NULL;
}

const struct weft_job *job_load(const char *name, const char *shown_name, struct err *err)
{
    if (!job_is_shared_object(name))
        return find_built_in(name, err);
    char *path = xasprintf("%s%s", strchr(name, '/') ? "" : "./", name);
    void *library = dlopen(path, RTLD_NOW);
    free(path);
    if (!library) {
        err_format(err, ERR_INVALID, "cannot load the job %s: %s", shown_name, dlerror());
        return NULL;
    }
    const struct weft_job *job = dlsym(library, "weft_job");
    const char *fault = fault_of(job);
    if (fault)
        err_format(err, ERR_INVALID, "%s: %s", shown_name, fault);
    return fault ? NULL : job;
}
