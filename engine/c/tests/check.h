/* What the C tests share. */
#include <hemiola.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void expect(bool is_true, const char *what, const char *file, int line) {
    if (is_true) return;
    fprintf(stderr, "%s:%d: expected %s\nThe last error was: %s\n", file, line, what, hemiola_last_error());
    exit(1);
}

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define OK(call) expect((call) == HEMIOLA_OK, #call, __FILE__, __LINE__)
/* The call gives this code, and a message with these words. */
#define REFUSED(code, words, call) \
    expect((call) == HEMIOLA_##code && strstr(hemiola_last_error(), words), #code " from " #call, __FILE__, __LINE__)

static inline hemiola_scheduler new_scheduler(int workers) {
    hemiola_settings settings = hemiola_default_settings();
    hemiola_scheduler scheduler;
    settings.workers = workers;
    OK(hemiola_create(&settings, &scheduler));
    return scheduler;
}

static inline hemiola_set_settings count_of(uint32_t count) {
    hemiola_set_settings settings = hemiola_default_set_settings();
    settings.budget = HEMIOLA_BUDGET_COUNT;
    settings.count = count;
    return settings;
}

/* Objects 0, 1, 2 and so on, each at that distance from the scheduler's one viewer. */
static inline hemiola_set new_row(hemiola_scheduler scheduler, hemiola_set_settings settings, uint64_t count) {
    hemiola_viewer viewer = {.position = {0}};
    hemiola_set set;
    OK(hemiola_set_viewers(scheduler, &viewer, 1));
    OK(hemiola_create_set(scheduler, "row", &settings, &set));
    for (uint64_t id = 0; id < count; id++) OK(hemiola_add(set, &id, 1, (float[]){(float)id, 0, 0}, 12));
    return set;
}

static inline hemiola_stats stats_of(hemiola_set set) {
    hemiola_stats stats;
    OK(hemiola_get_stats(set, &stats, sizeof stats));
    return stats;
}

static inline hemiola_explanation why(hemiola_set set, uint64_t id) {
    hemiola_explanation explanation;
    OK(hemiola_explain(set, id, &explanation, sizeof explanation));
    return explanation;
}

/* An object's ticks, and the time that they gave it. */
typedef struct {
    uint64_t ticks, nanoseconds;
} Life;

static inline void live(void *context, hemiola_tick *ticks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ((Life *)context)[ticks[i].id].ticks++;
        ((Life *)context)[ticks[i].id].nanoseconds += ticks[i].nanoseconds;
    }
}

#define FRAME (1.0 / 64)
#define FRAME_NANOSECONDS UINT64_C(15625000)

static inline void play(hemiola_scheduler scheduler, hemiola_set set, int frames, hemiola_tick_fn *tick, void *context) {
    for (int frame = 0; frame < frames; frame++) {
        OK(hemiola_begin_frame(scheduler, FRAME));
        OK(hemiola_run(set, tick, context));
        OK(hemiola_end_frame(scheduler));
    }
}
