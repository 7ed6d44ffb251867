#include "base/bundle.h"

struct bundle bundle_of_one(Pb__Resource *const *file)
{
    return (struct bundle){ file, 1, (*file)->sha256, (*file)->size };
}

bool bundle_next(const Pb__Submission *job, struct bundle *bundle)
{
    size_t at = bundle->count ? (size_t)(bundle->files - job->files) + bundle->count : 0;
    if (at == job->n_files)
        return false;
    *bundle = bundle_of_one(&job->files[at]);
    for (at++; at < job->n_files && !*job->files[at]->sha256; at++, bundle->count++)
        bundle->size += min_u64(job->files[at]->size, UINT64_MAX - bundle->size);
    return true;
}
