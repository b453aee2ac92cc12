/* Hemiola's scheduler: give it a time, and it spends that on the objects that matter most. C99.
 *
 * A scheduler has one budget for each frame, which its sets share. A set holds 64-bit ids of yours, such as indices,
 * entity numbers or pointers. Your data stays with you. In each frame, call:
 *
 *     hemiola_set_viewers, hemiola_set_positions    for whatever has moved
 *     hemiola_begin_frame                           early: a worker starts ranking
 *     hemiola_run                                   later, once for each set
 *     hemiola_end_frame                             when only the wait for the next frame remains
 *
 * Times are seconds, and distances are in any one unit. The library keeps no pointer that it is given, except
 * `submit` and its context. Any thread may use a scheduler and its sets, one thread at a time.
 *
 * Licence: MIT or Apache-2.0. */

#ifndef HEMIOLA_H
#define HEMIOLA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

/* A call that is refused changes nothing. */
typedef int32_t hemiola_result;
enum {
    HEMIOLA_OK = 0,
    HEMIOLA_NULL = 1,         /* A pointer or a handle is null. */
    HEMIOLA_STALE = 2,        /* The scheduler or the set has been destroyed. */
    HEMIOLA_UNKNOWN_ID = 3,   /* The id is not in the set. */
    HEMIOLA_DUPLICATE_ID = 4, /* The id is in the set already. */
    HEMIOLA_INVALID = 5,      /* A setting or an argument is out of range. */
    HEMIOLA_IN_CALLBACK = 6,  /* The call came from inside a callback. */
    HEMIOLA_BUSY = 7,         /* Another thread is using the scheduler. */
    HEMIOLA_WRONG_ORDER = 8,  /* The call needs a hemiola_begin_frame first. */
    HEMIOLA_INTERNAL = 9      /* A fault in the library. The scheduler can only be destroyed. */
};

/* Says why this thread's latest refused call was refused, in UTF-8. Never null. The next refusal overwrites it. */
const char *hemiola_last_error(void);

/* ---- Schedulers ---- */

/* Handles are passed by value. Zero is null, and one that has been destroyed is refused. */
typedef struct hemiola_scheduler { uint64_t bits; } hemiola_scheduler;
typedef struct hemiola_set { uint64_t bits; } hemiola_set;

/* Queues a job on your own threads that calls hemiola_work(task) once. Returns whether it did; if not, it is asked
 * again in the next frame. It is called from any thread, and never after hemiola_destroy has returned. */
typedef bool hemiola_submit_fn(void *context, uint32_t task);

/* Settings only ever grow at their end, and `size` tells the library which you know of. Start from the defaults. */
typedef struct hemiola_settings {
    uint32_t size;
    /* Threads that rank, and that tick parallel sets beside the caller: 0 to 255. The default, -1, is about one for
     * each further core. */
    int32_t workers;
    /* If set, the library starts no thread, and has at most `workers` jobs at a time on yours. */
    hemiola_submit_fn *submit;
    void *submit_context;
} hemiola_settings;

/* Writes the defaults, for languages that cannot call hemiola_default_settings. */
hemiola_result hemiola_init_settings(hemiola_settings *settings, size_t size);

static inline hemiola_settings hemiola_default_settings(void) {
    hemiola_settings settings;
    hemiola_init_settings(&settings, sizeof settings);
    return settings;
}

/* There can be 1,024 schedulers at a time. */
hemiola_result hemiola_create(const hemiola_settings *settings, hemiola_scheduler *scheduler);

/* Destroys its sets too, and waits for the work that its workers have in hand. */
hemiola_result hemiola_destroy(hemiola_scheduler scheduler);

/* Lends this thread to a scheduler until it has had nothing to do for 50 microseconds. A task may run late, never, or
 * after its scheduler has gone. One that is run inside a callback is put off until the next frame. */
hemiola_result hemiola_work(uint32_t task);

/* The time in each frame for ticks and ranking, or else whatever holds a frame rate beside your other work. The
 * latest call counts. The default is 60 frames a second. */
hemiola_result hemiola_set_budget(hemiola_scheduler scheduler, double seconds);
hemiola_result hemiola_set_frame_rate(hemiola_scheduler scheduler, float frames_per_second);

/* A player or a camera, near which objects matter most. */
typedef struct hemiola_viewer {
    float position[3];
    float forward[3];    /* The axis of the cone that it sees, of any length. */
    float field_of_view; /* Radians across that cone. With 0, it sees all around. */
} hemiola_viewer;

hemiola_result hemiola_set_viewers(hemiola_scheduler scheduler, const hemiola_viewer *viewers, size_t count);

/* Lets `delta` pass for all sets, up to one second. With 0, the game is paused and nothing ticks. */
hemiola_result hemiola_begin_frame(hemiola_scheduler scheduler, double delta);

/* Optional. It tells a frame rate how long your work after the ticks takes, and sends plots to Tracy. */
hemiola_result hemiola_end_frame(hemiola_scheduler scheduler);

/* The latest frame's budget, and what the sets that share it have spent. */
hemiola_result hemiola_get_budget(hemiola_scheduler scheduler, double *budget, double *spent);

/* ---- Sets ---- */

enum {
    /* A share of the scheduler's budget. The objects of all such sets are ranked together. */
    HEMIOLA_BUDGET_SHARE = 0,
    /* A number of ticks a frame. The same calls then give the same ticks, on any number of workers. */
    HEMIOLA_BUDGET_COUNT = 1,
    /* All that are due. */
    HEMIOLA_BUDGET_NONE = 2
};

/* A level of detail. An object is in the first tier that has room for it and that its weight reaches. Tiers with a cap
 * come before those without. */
typedef struct hemiola_tier {
    uint32_t cap;     /* The most objects in it, or 0 for any number. */
    float min_weight; /* The least weight with which an object enters. */
    double interval;  /* The least time between an object's ticks, or 0. */
} hemiola_tier;

typedef struct hemiola_set_settings {
    uint32_t size;
    uint32_t budget; /* Default: HEMIOLA_BUDGET_SHARE. */
    float share;     /* Under a share, multiplies the weights of the set's objects. Default: 1. */
    uint32_t count;  /* Under a count, the ticks in a frame. It must then be set. */

    /* An object's weight is importance / (1 + (distance to the nearest viewer / falloff)^2). Four times the weight
     * ticks twice as often, and four times the cost half as often. Default: 20. With 0, objects take turns. */
    float falloff;
    float hidden;        /* Multiplies the weight of objects in no viewer's cone: 0 to 1. Default: 1. */
    float always_within; /* Objects this near a viewer tick whatever the budget. Default: 0, for none. */

    /* The most ticks in one call of the callback: 1 to 64, which is the default. The clock is read between calls, so
     * under a share a batch holds only what is expected to take 2 microseconds. With 1, cheap ticks that all turn slow
     * at once overrun the budget by one of them, not by a batch. */
    uint32_t max_batch;
    bool parallel; /* Whether the callback runs on the workers too, several at once. Default: false. */

    /* With a max_step, a longer wait is given in equal steps, one after another: at most max_steps, and the rest of the
     * time is dropped. Defaults: 0, for one step of any length, and 8. */
    uint32_t max_steps;
    double max_step;

    double interval; /* The least time between an object's ticks. Default: 0. With INFINITY, they tick when asked to. */
    double max_wait; /* An object that would wait longer goes first, within the budget. Default: 0, for no limit. */

    /* Up to 7, the most important first. Objects in none of them are in the last tier, whose number is tier_count. */
    const hemiola_tier *tiers;
    size_t tier_count;
    double last_tier_interval; /* Default: 0. With INFINITY, they lie dormant while their time adds up. */
} hemiola_set_settings;

/* Writes the defaults, for languages that cannot call hemiola_default_set_settings. */
hemiola_result hemiola_init_set_settings(hemiola_set_settings *settings, size_t size);

static inline hemiola_set_settings hemiola_default_set_settings(void) {
    hemiola_set_settings settings;
    hemiola_init_set_settings(&settings, sizeof settings);
    return settings;
}

/* The name labels its messages, and its zones in Tracy. Its time starts with the next frame. */
hemiola_result hemiola_create_set(hemiola_scheduler scheduler, const char *name, const hemiola_set_settings *settings,
                                  hemiola_set *set);
hemiola_result hemiola_destroy_set(hemiola_set set);

/* Replaces all settings. Objects keep the time that they have waited. Call it between frames. */
hemiola_result hemiola_configure_set(hemiola_set set, const hemiola_set_settings *settings);

/* ---- Objects ---- */

/* A position is three floats, and the next begins `stride` bytes on, so they can be fields of your own structs. An
 * object that is added with null for `positions` is infinitely far away. Moving is fastest in the order of adding. */
hemiola_result hemiola_add(hemiola_set set, const uint64_t *ids, size_t count, const float *positions, size_t stride);
hemiola_result hemiola_set_positions(hemiola_set set, const uint64_t *ids, size_t count, const float *positions,
                                     size_t stride);

/* No callback and no list gives these ids afterwards. */
hemiola_result hemiola_remove(hemiola_set set, const uint64_t *ids, size_t count);
hemiola_result hemiola_contains(hemiola_set set, uint64_t id, bool *contains);

/* Multiplies its weight. Default: 1. */
hemiola_result hemiola_set_importance(hemiola_set set, uint64_t id, float importance);

/* Stops its ticks and its time, for so long or, with INFINITY, until it is woken. */
hemiola_result hemiola_sleep(hemiola_set set, uint64_t id, double seconds);
hemiola_result hemiola_wake(hemiola_set set, uint64_t id);

/* Wake it and give it a tick: as soon as the budget has room, or at the next run whatever the budget. */
hemiola_result hemiola_tick_soon(hemiola_set set, uint64_t id);
hemiola_result hemiola_tick_next_frame(hemiola_set set, uint64_t id);

/* Starts or stops ticking it in every frame that it is awake, whatever the budget. */
hemiola_result hemiola_always_tick(hemiola_set set, uint64_t id, bool always);

/* ---- Ticking ---- */

typedef struct hemiola_tick {
    uint64_t id;
    uint64_t nanoseconds; /* dt, exactly. */
    float dt;             /* All the time since its last tick. */
    float time_left;      /* Of the set's time, when the batch began. INFINITY unless the budget is a share. */
    uint32_t tier;

    /* These begin as zero, for the callback to set. */
    uint32_t charge; /* Under a count, this tick counts as so many more. */
    float sleep;     /* As hemiola_sleep, when the run ends. Anything but a time above zero is no request. */
    bool again;      /* For long tasks: another tick as soon as the budget has room. In the same frame, its dt is 0. */
} hemiola_tick;

/* Ticks a batch. It must return normally, with no exception or longjmp, and the library refuses its calls. Note the
 * objects that it wants to add, move or remove, and do that after the run. */
typedef void hemiola_tick_fn(void *context, hemiola_tick *ticks, size_t count);

/* Calls `tick` for the objects that matter most, until the set's part of the budget is spent. */
hemiola_result hemiola_run(hemiola_set set, hemiola_tick_fn *tick, void *context);

/* The same, and starts loading the `stride` bytes at `data + id * stride` before each tick. Ticks come in scattered
 * order, so more of them fit if your data outgrows the cache. It never reads them, and a wrong address does no harm.
 * For ids that are pointers, give null and 1. */
hemiola_result hemiola_run_prefetching(hemiola_set set, hemiola_tick_fn *tick, void *context, const void *data,
                                       size_t stride);

/* ---- What happened ---- */

hemiola_result hemiola_get_tier(hemiola_set set, uint64_t id, uint32_t *tier);

/* A new object starts in the last tier, and one that falls asleep drops to it. */
typedef struct hemiola_tier_change {
    uint64_t id;
    uint32_t from, to;
} hemiola_tier_change;

/* The changes at this frame's run, in order: one that drops comes before the one that takes its place. Writes up to
 * `capacity` of them, and sets `count` to the number that there are. Each frame lists only its own. */
hemiola_result hemiola_get_tier_changes(hemiola_set set, hemiola_tier_change *changes, size_t capacity, size_t *count);

/* What a set did in the latest frame. */
typedef struct hemiola_stats {
    uint64_t objects, asleep;
    uint64_t ticked;
    uint64_t forced;       /* Those of them that ticked whatever the budget. */
    uint64_t extra_slices; /* Further ticks of long tasks. */
    uint64_t deferred;     /* Awake objects that were left for a later frame. */
    uint64_t overdue;      /* Ticks that came later than max_wait. */
    uint64_t late_lists;   /* The frames so far in which the ranking had not ended by the run. */
    double oldest_wait;
    double budget; /* The time that it was granted. INFINITY unless the budget is a share. */
    double spent, overshoot;
    double tick_time, ranking_time; /* Parts of `spent`. */
} hemiola_stats;

/* `size` is sizeof *stats, so that the struct can grow. */
hemiola_result hemiola_get_stats(hemiola_set set, hemiola_stats *stats, size_t size);

enum {
    HEMIOLA_REASON_OTHER = 0, /* The text tells. */
    HEMIOLA_REASON_TICKED = 1,
    HEMIOLA_REASON_ASLEEP = 2,
    HEMIOLA_REASON_JUST_JOINED = 3,
    HEMIOLA_REASON_PAUSED = 4,
    HEMIOLA_REASON_NOT_RUN_YET = 5,
    HEMIOLA_REASON_NOT_DUE = 6,
    HEMIOLA_REASON_DORMANT = 7,
    HEMIOLA_REASON_OUT_OF_BUDGET = 8,
    HEMIOLA_REASON_OUTRANKED = 9,
    HEMIOLA_REASON_LIST_LATE = 10
};

/* Why an object did or did not tick in the latest frame. A figure that is not known is negative. */
typedef struct hemiola_explanation {
    uint32_t reason;
    float weight;
    double waited;
    double cost;     /* What one of its ticks is expected to take. */
    double interval; /* About how often it ticks, if all stays as it is. */
    char text[1024]; /* A few sentences, with whatever is wrong with the set's settings. UTF-8. */
} hemiola_explanation;

/* `size` is sizeof *explanation. It may wait for a worker that is ranking. */
hemiola_result hemiola_explain(hemiola_set set, uint64_t id, hemiola_explanation *explanation, size_t size);

#ifdef __cplusplus
}
#endif

#endif
