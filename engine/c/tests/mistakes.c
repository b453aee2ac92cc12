/* A mistake gets a code and a message, and changes nothing. */
#include <math.h>

#include "check.h"

static hemiola_scheduler scheduler;
static hemiola_set set;
static Life lives[10];

/* Each function that takes a handle gives this code and these words. */
static void every_call_gives(hemiola_result code, const char *words, hemiola_scheduler owner, hemiola_set row) {
#define GIVES(function, ...) \
    EXPECT(function(__VA_ARGS__) == code && strstr(hemiola_last_error(), #function ": ") && strstr(hemiola_last_error(), words))
    hemiola_set_settings settings = count_of(1);
    hemiola_set made;
    hemiola_stats stats;
    hemiola_explanation explanation;
    uint64_t id = 1;
    uint32_t tier;
    size_t count;
    double time;
    bool contains;
    GIVES(hemiola_set_budget, owner, 0.001);
    GIVES(hemiola_set_frame_rate, owner, 30);
    GIVES(hemiola_set_viewers, owner, NULL, 0);
    GIVES(hemiola_begin_frame, owner, FRAME);
    GIVES(hemiola_end_frame, owner);
    GIVES(hemiola_get_budget, owner, &time, &time);
    GIVES(hemiola_create_set, owner, "more", &settings, &made);
    GIVES(hemiola_configure_set, row, &settings);
    GIVES(hemiola_add, row, &id, 1, NULL, 0);
    GIVES(hemiola_set_positions, row, &id, 1, (float[3]){0}, 12);
    GIVES(hemiola_remove, row, &id, 1);
    GIVES(hemiola_contains, row, id, &contains);
    GIVES(hemiola_set_importance, row, id, 2);
    GIVES(hemiola_sleep, row, id, 1);
    GIVES(hemiola_wake, row, id);
    GIVES(hemiola_tick_soon, row, id);
    GIVES(hemiola_tick_next_frame, row, id);
    GIVES(hemiola_always_tick, row, id, true);
    GIVES(hemiola_run, row, live, lives);
    GIVES(hemiola_run_prefetching, row, live, lives, lives, sizeof *lives);
    GIVES(hemiola_get_tier, row, id, &tier);
    GIVES(hemiola_get_tier_changes, row, NULL, 0, &count);
    GIVES(hemiola_get_stats, row, &stats, sizeof stats);
    GIVES(hemiola_explain, row, id, &explanation, sizeof explanation);
    GIVES(hemiola_destroy_set, row);
    GIVES(hemiola_destroy, owner);
}

static void null_stale_and_uninitialised_handles(void) {
    every_call_gives(HEMIOLA_NULL, "null", (hemiola_scheduler){0}, (hemiola_set){0});
    every_call_gives(HEMIOLA_STALE, "destroyed", (hemiola_scheduler){0xcdcdcdcdcdcdcdcd}, (hemiola_set){UINT64_MAX});
    hemiola_scheduler gone = new_scheduler(1);
    hemiola_set its_set = new_row(gone, count_of(1), 2);
    OK(hemiola_destroy(gone));
    hemiola_scheduler heir = new_scheduler(0);
    hemiola_set first = new_row(heir, count_of(1), 2);
    every_call_gives(HEMIOLA_STALE, "scheduler has been destroyed", gone, its_set);

    OK(hemiola_begin_frame(heir, FRAME));
    OK(hemiola_destroy_set(first));
    play(heir, new_row(heir, count_of(1), 2), 1, live, lives);
    REFUSED(STALE, "set has been destroyed", hemiola_wake(first, 0));
    REFUSED(INVALID, "not a scheduler's", hemiola_destroy((hemiola_scheduler){set.bits}));
    OK(hemiola_destroy(heir));
    OK(hemiola_work(UINT32_MAX));
}

static void call_back(void *context, hemiola_tick *ticks, size_t count) {
    every_call_gives(HEMIOLA_IN_CALLBACK, "callback", scheduler, set);
    live(context, ticks, count);
}

static void calls_from_inside_a_callback(void) {
    hemiola_set_settings settings = count_of(10);
    settings.parallel = true;
    OK(hemiola_configure_set(set, &settings));
    play(scheduler, set, 3, call_back, lives);
    EXPECT(lives[9].ticks == 3);
}

static void null_pointers(void) {
    hemiola_settings settings = hemiola_default_settings();
    hemiola_set_settings set_settings = count_of(1);
    hemiola_scheduler made;
    hemiola_set made_set;
    uint64_t id = 1;
    size_t count;
    double time;
    REFUSED(NULL, "`settings`", hemiola_init_settings(NULL, sizeof settings));
    REFUSED(NULL, "`settings`", hemiola_init_set_settings(NULL, sizeof set_settings));
    REFUSED(NULL, "`settings`", hemiola_create(NULL, &made));
    REFUSED(NULL, "`scheduler`", hemiola_create(&settings, NULL));
    REFUSED(NULL, "`viewers`", hemiola_set_viewers(scheduler, NULL, 1));
    REFUSED(NULL, "`budget`", hemiola_get_budget(scheduler, NULL, &time));
    REFUSED(NULL, "`spent`", hemiola_get_budget(scheduler, &time, NULL));
    REFUSED(NULL, "`name`", hemiola_create_set(scheduler, NULL, &set_settings, &made_set));
    REFUSED(NULL, "`settings`", hemiola_create_set(scheduler, "a", NULL, &made_set));
    REFUSED(NULL, "`set`", hemiola_create_set(scheduler, "a", &set_settings, NULL));
    EXPECT(made.bits == 0 && made_set.bits == 0);
    REFUSED(NULL, "`settings`", hemiola_configure_set(set, NULL));
    REFUSED(NULL, "`ids`", hemiola_add(set, NULL, 1, NULL, 0));
    REFUSED(NULL, "`ids`", hemiola_remove(set, NULL, 1));
    REFUSED(NULL, "`positions`", hemiola_set_positions(set, &id, 1, NULL, 12));
    REFUSED(NULL, "`contains`", hemiola_contains(set, id, NULL));
    REFUSED(NULL, "`tick`", hemiola_run(set, NULL, NULL));
    REFUSED(NULL, "`tier`", hemiola_get_tier(set, id, NULL));
    REFUSED(NULL, "`changes`", hemiola_get_tier_changes(set, NULL, 1, &count));
    REFUSED(NULL, "`count`", hemiola_get_tier_changes(set, NULL, 0, NULL));
    REFUSED(NULL, "`stats`", hemiola_get_stats(set, NULL, sizeof(hemiola_stats)));
    REFUSED(NULL, "`explanation`", hemiola_explain(set, id, NULL, sizeof(hemiola_explanation)));
    OK(hemiola_set_positions(set, NULL, 0, NULL, 0));
}

static void one_wrong_id_refuses_the_whole_call(void) {
    bool contains;
    REFUSED(DUPLICATE_ID, "id 3 would be twice in the set `row`", hemiola_add(set, (uint64_t[]){20, 3}, 2, NULL, 0));
    REFUSED(DUPLICATE_ID, "id 20", hemiola_add(set, (uint64_t[]){20, 20}, 2, NULL, 0));
    REFUSED(UNKNOWN_ID, "id 20 is not in the set `row`", hemiola_remove(set, (uint64_t[]){3, 20}, 2));
    REFUSED(UNKNOWN_ID, "id 20", hemiola_set_positions(set, (uint64_t[]){0, 20}, 2, (float[6]){99}, 12));
    REFUSED(INVALID, "id 1 is at", hemiola_set_positions(set, (uint64_t[]){0, 1}, 2, (float[6]){99, 0, 0, NAN}, 12));
    OK(hemiola_contains(set, 20, &contains));
    EXPECT(!contains && stats_of(set).objects == 10 && why(set, 0).weight == 1);

    OK(hemiola_remove(set, (uint64_t[]){3, 3}, 2));
    OK(hemiola_add(set, (uint64_t[]){UINT64_MAX}, 1, NULL, 0));
    REFUSED(UNKNOWN_ID, "id 3", hemiola_sleep(set, 3, 1));
    REFUSED(UNKNOWN_ID, "id 3", hemiola_set_positions(set, (uint64_t[]){2, 3}, 2, (float[6]){0}, 12));
}

static void numbers_out_of_range(void) {
    uint64_t id = 1;
    hemiola_stats stats;
    REFUSED(INVALID, "for 2 ms, give 0.002", hemiola_set_budget(scheduler, 2));
    REFUSED(INVALID, "`seconds` is NaN", hemiola_set_budget(scheduler, NAN));
    REFUSED(INVALID, "frame rate", hemiola_set_frame_rate(scheduler, 0));
    REFUSED(INVALID, "`delta` is -1", hemiola_begin_frame(scheduler, -1));
    REFUSED(INVALID, "radians", hemiola_set_viewers(scheduler, &(hemiola_viewer){{0}, {1, 0, 0}, 90}, 1));
    REFUSED(INVALID, "`forward`", hemiola_set_viewers(scheduler, &(hemiola_viewer){.field_of_view = 1}, 1));
    REFUSED(INVALID, "finite", hemiola_set_viewers(scheduler, &(hemiola_viewer){.position = {NAN}}, 1));
    REFUSED(INVALID, "`stride` is 3", hemiola_set_positions(set, &id, 1, (float[3]){0}, 3));
    REFUSED(INVALID, "too many", hemiola_remove(set, &id, (size_t)-1));
    REFUSED(INVALID, "`importance`", hemiola_set_importance(set, id, -1));
    REFUSED(INVALID, "`seconds`", hemiola_sleep(set, id, -1));
    REFUSED(INVALID, "`size` is 8", hemiola_get_stats(set, &stats, 8));
    OK(hemiola_begin_frame(scheduler, INFINITY));
    OK(hemiola_run_prefetching(set, live, lives, (const void *)1, SIZE_MAX));
    EXPECT(lives[0].nanoseconds == 1000000000);
}

static void bad_settings(void) {
#define BAD(words, ...) \
    do { \
        hemiola_set_settings s = hemiola_default_set_settings(); \
        hemiola_set made; \
        __VA_ARGS__; \
        REFUSED(INVALID, words, hemiola_create_set(scheduler, "bad", &s, &made)); \
        REFUSED(INVALID, words, hemiola_configure_set(set, &s)); \
    } while (0)
    hemiola_tier tiers[8] = {{0}};
    BAD("start from the default settings", memset(&s, 0, sizeof s));
    BAD("start from the default settings", memset(&s, 0xcd, sizeof s));
    BAD("no kind of budget", s.budget = 3);
    BAD("`count`", s.count = 5);
    BAD("`count`", s.budget = HEMIOLA_BUDGET_COUNT);
    BAD("share", s.share = 0);
    BAD("falloff", s.falloff = NAN);
    BAD("hidden", s.hidden = 2);
    BAD("always_within", s.always_within = -1);
    BAD("`max_batch`", s.max_batch = 65);
    BAD("steps", s.max_step = 1, s.max_steps = 0);
    BAD("`interval`", s.interval = -1);
    BAD("max_wait", s.interval = 2, s.max_wait = 1);
    BAD("seven tiers", s.tiers = tiers, s.tier_count = SIZE_MAX);
    BAD("with a cap must come before", s.tiers = tiers, s.tier_count = 2, tiers[1].cap = 1);
    BAD("needs tiers", s.last_tier_interval = 1);
    play(scheduler, set, 1, live, lives);
    EXPECT(stats_of(set).ticked == 4);

    hemiola_settings settings = hemiola_default_settings();
    hemiola_scheduler made;
    settings.workers = 256;
    REFUSED(INVALID, "`workers`", hemiola_create(&settings, &made));
}

static void a_newer_header_works_until_it_uses_a_newer_setting(void) {
    struct { hemiola_set_settings known; double newer; } settings;
    struct { hemiola_stats known; double newer; } stats = {.newer = 1};
    OK(hemiola_init_set_settings(&settings.known, sizeof settings));
    OK(hemiola_configure_set(set, &settings.known));
    settings.newer = 1;
    REFUSED(INVALID, "newer than this library", hemiola_configure_set(set, &settings.known));
    OK(hemiola_get_stats(set, &stats.known, sizeof stats));
    EXPECT(stats.known.objects == 10 && stats.newer == 0);
}

static void a_set_runs_once_in_each_frame(void) {
    REFUSED(WRONG_ORDER, "hemiola_begin_frame", hemiola_run(set, live, lives));
    play(scheduler, set, 1, live, lives);
    REFUSED(WRONG_ORDER, "`row` runs once", hemiola_run(set, live, lives));
    OK(hemiola_run(new_row(scheduler, count_of(1), 1), live, lives));
}

static void schedulers_run_out_and_come_back(void) {
    static hemiola_scheduler others[1024];
    hemiola_settings settings = hemiola_default_settings();
    for (int i = 0; i < 1023; i++) others[i] = new_scheduler(0);
    REFUSED(INVALID, "1024 schedulers", hemiola_create(&settings, &others[1023]));
    for (int i = 0; i < 1023; i++) OK(hemiola_destroy(others[i]));
}

int main(void) {
    void (*const tests[])(void) = {
        null_stale_and_uninitialised_handles,
        calls_from_inside_a_callback,
        null_pointers,
        one_wrong_id_refuses_the_whole_call,
        numbers_out_of_range,
        bad_settings,
        a_newer_header_works_until_it_uses_a_newer_setting,
        a_set_runs_once_in_each_frame,
        schedulers_run_out_and_come_back,
    };
    EXPECT(strcmp(hemiola_last_error(), "") == 0);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        scheduler = new_scheduler(2);
        set = new_row(scheduler, count_of(4), 10);
        memset(lives, 0, sizeof lives);
        tests[i]();
        OK(hemiola_destroy(scheduler));
    }
}
