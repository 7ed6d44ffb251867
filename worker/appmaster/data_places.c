/* Where the storage says that the maps' input is. */
#include "storage/storage.h"
#include "worker/appmaster/shell.h"

struct survey {
    data_places *places;
    VEC(size_t) by_name, of_file;
};

static void on_worker_found(void *context, const char *worker)
{
    struct survey *survey = context;
    data_places *places = survey->places;
    size_t at = vec_partition_point(&survey->by_name, place,
                                    strcmp(places->items[*place].worker, worker) < 0);
    if (at == survey->by_name.count ||
        strcmp(places->items[survey->by_name.items[at]].worker, worker) != 0) {
        vec_insert(&survey->by_name, at, places->count);
        vec_push(places, (struct data_place){ .worker = xstrdup(worker) });
    }
    vec_push(&survey->of_file, survey->by_name.items[at]);
}

static const Pb__InputFile *main_file(const Pb__Split *split)
{
    const Pb__FileRange *longest = NULL;
    for (size_t i = 0; i < split->n_ranges; i++)
        if (!longest || split->ranges[i]->length > longest->length)
            longest = split->ranges[i];
    return longest ? longest->file : NULL;
}

void find_data_places(data_places *places, const struct job_plan *plan,
                      const struct settings *settings)
{
    struct survey survey = { .places = places };
    const Pb__InputFile *located = NULL;
    for (uint32_t i = 0; i < plan->n_splits; i++) {
        uint32_t map = plan->largest_first ? plan->largest_first[i] : i;
        const Pb__InputFile *file = main_file(plan->splits[map]);
        if (file != located) {
            survey.of_file.count = 0;
            if (file && storage_of(file->path)->locate)
                storage_of(file->path)->locate(file, settings, on_worker_found, &survey);
            located = file;
        }
        VEC_EACH (place, &survey.of_file)
            vec_push(&places->items[*place].maps, map);
    }
    vec_free(&survey.by_name);
    vec_free(&survey.of_file);
}
