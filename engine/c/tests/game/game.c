/* The game of game.rs, through hemiola.h. */
#include <inttypes.h>
#include <math.h>

#include "../check.h"

enum { OBJECTS = 3000, FRAMES = 200 };

typedef struct { float x, y, z; } Position;
static uint64_t frame, states[2][OBJECTS];

static uint64_t mix(uint64_t state, uint64_t value) {
    uint64_t mixed = ((state ^ value) + 1) * 0x9e3779b97f4a7c15u;
    return mixed ^ (mixed >> 29);
}

static Position place(uint64_t seed) { return (Position){(float)(seed % 400), 0, (float)(seed / 400 % 400)}; }

static void think(void *context, hemiola_tick *ticks, size_t count) {
    for (hemiola_tick *tick = ticks; tick < ticks + count; tick++) {
        uint64_t *state = (uint64_t *)context + tick->id;
        *state = mix(mix(mix(*state, frame), tick->nanoseconds), tick->tier);
        if (*state % 16 == 0) tick->charge = 3;
        if (*state % 16 == 1) tick->again = true;
        if (*state % 16 == 2) tick->sleep = 0.25f;
    }
}

static void happen(hemiola_set set, uint64_t random) {
    uint64_t id = (random >> 32) % OBJECTS;
    Position position = place(random >> 8);
    switch (random % 8) {
    case 0:
        OK(hemiola_remove(set, &id, 1));
        OK(hemiola_add(set, &id, 1, &position.x, sizeof position));
        break;
    case 1: OK(hemiola_sleep(set, id, INFINITY)); break;
    case 2: OK(hemiola_wake(set, id)); break;
    case 3: OK(hemiola_tick_soon(set, id)); break;
    case 4: OK(hemiola_set_importance(set, id, (float)(frame + 2))); break;
    default: OK(hemiola_set_positions(set, &id, 1, &position.x, sizeof position));
    }
}

int main(int argc, char **argv) {
    static uint64_t ids[OBJECTS];
    static Position positions[OBJECTS];
    static hemiola_tier_change changes[OBJECTS];
    for (uint64_t id = 0; id < OBJECTS; id++) {
        ids[id] = id;
        positions[id] = place(mix(7, id));
    }
    hemiola_scheduler scheduler = new_scheduler(argc > 1 ? atoi(argv[1]) : 0);
    hemiola_tier tiers[] = {{.cap = 20}, {.min_weight = 0.125f, .interval = 0.125}};
    hemiola_set_settings settings[2] = {count_of(300), count_of(500)};
    settings[0].tiers = tiers;
    settings[0].tier_count = 2;
    settings[1].parallel = true;
    hemiola_set sets[2];
    for (int set = 0; set < 2; set++) {
        OK(hemiola_create_set(scheduler, "game", &settings[set], &sets[set]));
        OK(hemiola_add(sets[set], ids, OBJECTS, &positions->x, sizeof(Position)));
    }

    uint64_t random = 1, hash = 0;
    for (frame = 0; frame < FRAMES; frame++) {
        for (int event = 0; event < 40; event++) happen(sets[event % 2], random = mix(random, 0));
        hemiola_viewer viewer = {.position = {2 * (float)frame, 0, 200}};
        OK(hemiola_set_viewers(scheduler, &viewer, 1));
        OK(hemiola_begin_frame(scheduler, 1.0 / 64));
        for (int set = 0; set < 2; set++) {
            size_t count;
            OK(hemiola_run(sets[set], think, states[set]));
            hash = mix(hash, stats_of(sets[set]).ticked);
            OK(hemiola_get_tier_changes(sets[set], changes, OBJECTS, &count));
            EXPECT(count <= OBJECTS);
            for (size_t i = 0; i < count; i++) hash = mix(mix(mix(hash, changes[i].id), changes[i].from), changes[i].to);
        }
        OK(hemiola_end_frame(scheduler));
    }
    for (int i = 0; i < 2 * OBJECTS; i++) hash = mix(hash, states[i / OBJECTS][i % OBJECTS]);
    printf("%016" PRIx64 "\n", hash);
    OK(hemiola_destroy(scheduler));
}
