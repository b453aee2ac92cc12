/* Each feature, as hemiola.h describes it. */
#include <math.h>

#include "check.h"

static hemiola_scheduler scheduler;
static Life lives[5000];

static hemiola_set_settings unlimited(void) {
    hemiola_set_settings settings = hemiola_default_set_settings();
    settings.budget = HEMIOLA_BUDGET_NONE;
    return settings;
}

static void the_near_and_the_important_tick_most_and_nobody_loses_time(void) {
    hemiola_set set = new_row(scheduler, count_of(100), 1000);
    OK(hemiola_set_importance(set, 998, 10000));
    OK(hemiola_set_positions(set, (uint64_t[]){999, 0}, 2, (float[]){0, 0, 0, 999, 0, 0}, 12));
    play(scheduler, set, 200, live, lives);
    EXPECT(lives[1].ticks > 10 * lives[997].ticks && lives[997].ticks > 0);
    EXPECT(lives[998].ticks > 10 * lives[997].ticks && lives[999].ticks > 10 * lives[0].ticks);
    for (uint64_t id = 0; id < 1000; id++) {
        EXPECT(lives[id].nanoseconds + (uint64_t)llround(1e9 * why(set, id).waited) == 200 * FRAME_NANOSECONDS);
    }
    hemiola_stats stats = stats_of(set);
    EXPECT(stats.objects == 1000 && stats.ticked == 100 && stats.deferred == 900 && isinf(stats.budget));
}

static void what_is_behind_the_viewer_weighs_less(void) {
    hemiola_set_settings settings = count_of(1);
    settings.hidden = 0.25f;
    hemiola_set set = new_row(scheduler, settings, 21);
    for (int facing = -1; facing <= 1; facing += 2) {
        hemiola_viewer viewer = {.forward = {3.0f * (float)facing, 0, 0}, .field_of_view = 1};
        OK(hemiola_set_viewers(scheduler, &viewer, 1));
        EXPECT(fabsf(why(set, 20).weight - (facing > 0 ? 0.5f : 0.125f)) < 1e-4f);
    }
}

static void sets_share_one_budget(void) {
    hemiola_set sets[2];
    double budget, spent;
    OK(hemiola_set_budget(scheduler, 0.0005));
    for (int i = 0; i < 2; i++) sets[i] = new_row(scheduler, hemiola_default_set_settings(), 100);
    OK(hemiola_begin_frame(scheduler, FRAME));
    for (int i = 0; i < 2; i++) OK(hemiola_run_prefetching(sets[i], live, lives, lives, sizeof *lives));
    OK(hemiola_get_budget(scheduler, &budget, &spent));
    EXPECT(budget == 0.0005 && fabs(spent - stats_of(sets[0]).spent - stats_of(sets[1]).spent) < 1e-8);
    EXPECT(stats_of(sets[0]).ticked > 0 && stats_of(sets[1]).ticked > 0 && stats_of(sets[0]).budget <= budget);

    OK(hemiola_set_frame_rate(scheduler, 10));
    OK(hemiola_begin_frame(scheduler, FRAME));
    OK(hemiola_get_budget(scheduler, &budget, &spent));
    EXPECT(budget >= 0.005 && budget <= 0.09);
}

static void tiers_report_their_changes_but_never_a_removed_id(void) {
    hemiola_set_settings settings = unlimited();
    settings.tiers = (hemiola_tier[]){{.cap = 2}, {.min_weight = 0.49f, .interval = 8 * FRAME}};
    settings.tier_count = 2;
    settings.last_tier_interval = INFINITY;
    hemiola_set set = new_row(scheduler, settings, 100);
    hemiola_tier_change changes[2];
    size_t count;
    uint32_t tier;
    play(scheduler, set, 1, live, lives);
    OK(hemiola_get_tier_changes(set, NULL, 0, &count));
    EXPECT(count == 21);
    OK(hemiola_get_tier_changes(set, changes, 2, &count));
    EXPECT(count == 21 && changes[1].from == 2);

    play(scheduler, set, 63, live, lives);
    EXPECT(lives[0].ticks >= 63 && lives[10].ticks >= 7 && lives[10].ticks <= 9 && lives[50].ticks == 0);
    EXPECT(why(set, 50).reason == HEMIOLA_REASON_DORMANT);
    OK(hemiola_remove(set, (uint64_t[]){0}, 1));
    play(scheduler, set, 1, live, lives);
    OK(hemiola_get_tier_changes(set, changes, 2, &count));
    OK(hemiola_get_tier(set, 2, &tier));
    EXPECT(count == 1 && changes[0].id == 2 && changes[0].from == 1 && changes[0].to == 0 && tier == 0);
}

static void nap(void *context, hemiola_tick *ticks, size_t count) {
    live(context, ticks, count);
    for (size_t i = 0; i < count; i++) ticks[i].sleep = (float[]){0, 0, INFINITY, NAN, -1}[ticks[i].id];
}

static void sleepers_wake_on_time_or_when_they_are_woken(void) {
    hemiola_set set = new_row(scheduler, unlimited(), 5);
    OK(hemiola_sleep(set, 0, INFINITY));
    OK(hemiola_sleep(set, 1, 9.5 * FRAME));
    play(scheduler, set, 20, nap, lives);
    EXPECT(lives[0].ticks == 0 && lives[1].ticks == 11 && lives[2].ticks == 1);
    EXPECT(lives[3].ticks == 20 && lives[4].ticks == 20);
    EXPECT(stats_of(set).asleep == 2 && why(set, 0).reason == HEMIOLA_REASON_ASLEEP);
    OK(hemiola_wake(set, 0));
    play(scheduler, set, 1, nap, lives);
    EXPECT(lives[0].nanoseconds == FRAME_NANOSECONDS && why(set, 0).reason == HEMIOLA_REASON_TICKED);
}

static void search(void *context, hemiola_tick *ticks, size_t count) {
    live(context, ticks, count);
    for (size_t i = 0; i < count; i++) ticks[i].again = lives[ticks[i].id].ticks < 25 && isinf(ticks[i].time_left);
}

static void a_long_task_goes_on_while_the_budget_has_room(void) {
    hemiola_set_settings settings = count_of(10);
    settings.interval = INFINITY;
    hemiola_set set = new_row(scheduler, settings, 3);
    OK(hemiola_tick_soon(set, 1));
    play(scheduler, set, 1, search, lives);
    EXPECT(lives[1].ticks == 10 && stats_of(set).extra_slices == 9);
    play(scheduler, set, 10, search, lives);
    EXPECT(lives[0].ticks == 0 && lives[1].ticks == 25);
}

static void marked_and_near_objects_tick_whatever_the_budget(void) {
    hemiola_set_settings settings = count_of(1);
    settings.always_within = 2.5f;
    hemiola_set set = new_row(scheduler, settings, 1000);
    OK(hemiola_always_tick(set, 900, true));
    OK(hemiola_tick_next_frame(set, 901));
    play(scheduler, set, 5, live, lives);
    OK(hemiola_always_tick(set, 900, false));
    play(scheduler, set, 5, live, lives);
    EXPECT(lives[2].ticks == 10 && lives[900].ticks == 5 && lives[901].ticks == 1 && stats_of(set).forced >= 3);
    EXPECT(strstr(why(set, 500).text, "see `always_within` and `always_tick`"));
}

static void a_long_wait_comes_in_steps_and_a_paused_frame_ticks_nobody(void) {
    hemiola_set_settings settings = unlimited();
    hemiola_set set = new_row(scheduler, settings, 1);
    settings.max_step = FRAME / 4;
    OK(hemiola_configure_set(set, &settings));
    play(scheduler, set, 1, live, lives);
    OK(hemiola_begin_frame(scheduler, 0));
    OK(hemiola_run(set, live, lives));
    EXPECT(lives[0].ticks == 4 && lives[0].nanoseconds == FRAME_NANOSECONDS);
    EXPECT(why(set, 0).reason == HEMIOLA_REASON_PAUSED);
}

static void note_longest(void *context, hemiola_tick *ticks, size_t count) {
    live(lives, ticks, count);
    if (count > *(size_t *)context) *(size_t *)context = count;
}

static void batches_are_as_long_as_allowed(void) {
    for (uint32_t most = 1; most <= 64; most *= 8) {
        hemiola_set_settings settings = unlimited();
        settings.max_batch = most;
        size_t longest = 0;
        hemiola_set set = new_row(scheduler, settings, 1000);
        play(scheduler, set, 1, note_longest, &longest);
        EXPECT(longest == most);
    }
    for (int id = 0; id < 1000; id++) EXPECT(lives[id].ticks == 3);
}

static void live_by_pointer(void *context, hemiola_tick *ticks, size_t count) {
    (void)context;
    for (size_t i = 0; i < count; i++) ((Life *)(uintptr_t)ticks[i].id)->ticks++;
}

static void ids_may_be_pointers_and_objects_without_positions_take_turns(void) {
    hemiola_set_settings settings = count_of(1);
    settings.falloff = 0;
    hemiola_set set = new_row(scheduler, settings, 0);
    OK(hemiola_add(set, (uint64_t[]){(uintptr_t)&lives[7], (uintptr_t)&lives[3]}, 2, NULL, 0));
    for (int frame = 0; frame < 6; frame++) {
        OK(hemiola_begin_frame(scheduler, FRAME));
        OK(hemiola_run_prefetching(set, live_by_pointer, NULL, NULL, 1));
    }
    EXPECT(lives[7].ticks == 3 && lives[3].ticks == 3);
}

static void a_parallel_set_ticks_each_object_once(void) {
    hemiola_set_settings settings = unlimited();
    settings.parallel = true;
    play(scheduler, new_row(scheduler, settings, 5000), 20, live, lives);
    for (int id = 0; id < 5000; id++) EXPECT(lives[id].ticks == 20);
}

int main(void) {
    void (*const tests[])(void) = {
        the_near_and_the_important_tick_most_and_nobody_loses_time,
        what_is_behind_the_viewer_weighs_less,
        sets_share_one_budget,
        tiers_report_their_changes_but_never_a_removed_id,
        sleepers_wake_on_time_or_when_they_are_woken,
        a_long_task_goes_on_while_the_budget_has_room,
        marked_and_near_objects_tick_whatever_the_budget,
        a_long_wait_comes_in_steps_and_a_paused_frame_ticks_nobody,
        batches_are_as_long_as_allowed,
        ids_may_be_pointers_and_objects_without_positions_take_turns,
        a_parallel_set_ticks_each_object_once,
    };
    for (size_t i = 0; i < 2 * sizeof tests / sizeof *tests; i++) {
        scheduler = new_scheduler(i % 2 ? 2 : 0);
        memset(lives, 0, sizeof lives);
        tests[i / 2]();
        OK(hemiola_destroy(scheduler));
    }
}
