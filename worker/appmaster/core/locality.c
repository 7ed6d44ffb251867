/* Maps go to a worker that has their input, but never wait for one that is busy. */
#include "base/sharing.h"
#include "worker/appmaster/core/internal.h"

/* A container that takes longer to start is not waited for. */
#define START_PATIENCE_MS 1000

void locality_init(struct job *job, data_places places)
{
    struct phase_config *maps = &job->phases[MAP].config;
    struct locality *locality = &job->locality;
    if (!places.count)
        return;
    *locality = (struct locality){ places, xcalloc(places.count, sizeof *locality->states),
                                   xcalloc(maps->tasks, sizeof(uint32_t)),
                                   xcalloc(maps->tasks, sizeof(uint32_t)) };
    for (uint32_t i = 0; i < maps->tasks; i++) {
        locality->order[i] = maps->order ? maps->order[i] : i;
        locality->position[locality->order[i]] = i;
    }
    maps->order = locality->order;
}

void locality_free(struct locality *locality)
{
    free(locality->states);
    free(locality->order);
    free(locality->position);
}

uint32_t place_of_worker(const struct job *job, const char *name)
{
    const data_places *places = &job->locality.places;
    VEC_EACH (place, places)
        if (worker_is_called(name, place->worker))
            return (uint32_t)(place - places->items) + 1;
    return 0;
}

static bool is_fresh(const struct job *job, uint32_t map)
{
    return job->locality.position[map] >= job->phases[MAP].next_fresh;
}

/* At most: another worker may have taken some of the later ones. */
static size_t maps_left_at(const struct job *job, size_t index)
{
    const struct data_place *place = &job->locality.places.items[index];
    size_t *next = &job->locality.states[index].next;
    while (*next < place->maps.count && !is_fresh(job, place->maps.items[*next]))
        ++*next;
    return place->maps.count - *next;
}

/* Returns how many of them have a map waiting there. */
static uint32_t count_coming_containers(struct job *job)
{
    uint32_t total = 0;
    for (size_t i = 0; i < job->locality.places.count; i++)
        job->locality.states[i].coming = 0;
    VEC_EACH (slot, &job->slots) {
        uint32_t place = host_at(job, slot->host)->place;
        if (place && (slot->state == SLOT_STARTING || slot->state == SLOT_IDLE) &&
            job->clock.now - slot->heard_at < START_PATIENCE_MS &&
            job->locality.states[place - 1].coming < maps_left_at(job, place - 1)) {
            job->locality.states[place - 1].coming++;
            total++;
        }
    }
    return total;
}

bool bring_local_map_forward(struct job *job, uint32_t host)
{
    struct locality *locality = &job->locality;
    const struct phase *maps = &job->phases[MAP];
    uint32_t place = host_at(job, host)->place, fresh = maps->config.tasks - maps->next_fresh;
    if (!place || !maps_left_at(job, place - 1))
        return !locality->order ||
               fresh > job->slots_in[SLOT_STARTING] + job->slots_in[SLOT_IDLE] ||
               fresh > count_coming_containers(job);
    uint32_t map = locality->places.items[place - 1].maps.items[locality->states[place - 1].next];
    uint32_t displaced = locality->order[maps->next_fresh];
    locality->order[locality->position[displaced] = locality->position[map]] = displaced;
    locality->order[locality->position[map] = maps->next_fresh] = map;
    return true;
}

bool map_is_local(const struct job *job, uint32_t map, uint32_t host)
{
    uint32_t index = host_at(job, host)->place;
    if (!index)
        return false;
    const struct data_place *place = &job->locality.places.items[index - 1];
    size_t next = job->locality.states[index - 1].next;
    for (size_t i = 0; i < place->maps.count; i++) /* a fresh one is found at once */
        if (place->maps.items[(next + i) % place->maps.count] == map)
            return true;
    return false;
}

void list_preferences(struct job *job, Pb__Allocate *request, struct arena *arena)
{
    const data_places *places = &job->locality.places;
    if (places->count)
        count_coming_containers(job);
    for (size_t i = 0; i < places->count && request->n_preferences < MOST_PREFERENCES; i++) {
        Pb__Preference *preference = message_new(arena, &pb__preference__descriptor);
        preference->worker = places->items[i].worker;
        preference->containers = (uint32_t)maps_left_at(job, i) - job->locality.states[i].coming;
        if (preference->containers)
            message_append(arena, request, preferences, preference);
    }
}
