/* What preemption.c and victims.c share. */
#pragma once

#include "master/core/internal.h"

enum verdict {
    SPARE,
    ASK,  /* for the container when its task ends */
    KILL, /* the same, and kill it if that takes longer than the grace */
};

struct victim {
    struct container *container;
    enum verdict verdict;
    bool is_needed_in_place; /* another container of its job would not do */
};

/* A job's containers, in the order of compare_work(). */
struct lineup {
    struct container **next, **end;
};

/* While it lasts, the shares and `leaving` sizes are as they will be once its claims are met. */
struct round {
    struct cluster *cluster;
    struct arena arena;
    VEC(struct victim) victims;
    size_t claims;
    bool only_asks; /* so the best victim is the one whose task may end first */
};

enum verdict judge(const struct round *round, const struct cluster_job *job,
                   const struct container *container);
/* Negative if it is better to take `a`: it is doomed already, or its task is younger. */
int compare_work(const struct container *a, const struct container *b);
/* On a worker that the job can use; its container is NULL if there is none. A newcomer may have
 * one from a job that is no better off than itself. */
struct victim find_victim(struct round *round, const struct cluster_job *job, bool within_queue,
                          bool for_newcomer);
