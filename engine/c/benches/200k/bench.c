/* The case of bench.rs, through hemiola.h. */
#define _POSIX_C_SOURCE 200112L
#include <math.h>
#include <time.h>

#include "../../tests/check.h"

enum { AGENTS = 200000, OTHER_WORK = 4000000 };

typedef struct {
    float position[3], age;
    uint64_t state;
    uint32_t rounds, rest_of_the_line[9];
} Agent;

static uint64_t spend(uint32_t rounds, uint64_t state) {
    while (rounds--) state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15u;
    return state;
}

static void think(void *context, hemiola_tick *ticks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Agent *agent = (Agent *)context + ticks[i].id;
        agent->state = spend(agent->rounds, agent->state);
        agent->age += ticks[i].dt;
    }
}

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv) {
    void *memory;
    EXPECT(argc == 3 && posix_memalign(&memory, sizeof(Agent), AGENTS * sizeof(Agent)) == 0);
    Agent *agents = memory;
    hemiola_scheduler scheduler = new_scheduler(1);
    hemiola_set set = new_row(scheduler, hemiola_default_set_settings(), 0);
    OK(hemiola_set_budget(scheduler, 0.002));
    for (uint64_t id = 0; id < AGENTS; id++) {
        uint64_t state = spend(4, id + 1);
        float x = (float)(state >> 48) / 65.536f - 500, z = (float)(state >> 32 & 0xffff) / 65.536f - 500;
        agents[id] = (Agent){.position = {x, 0, z}, .state = state, .rounds = (uint32_t)atoi(argv[1])};
        OK(hemiola_add(set, &id, 1, agents[id].position, sizeof(Agent)));
    }
    for (int frame = 0; frame < atoi(argv[2]); frame++) {
        hemiola_viewer viewer = {.position = {250 * cosf((float)frame / 1500), 0, 250 * sinf((float)frame / 1500)}};
        long long start = now();
        OK(hemiola_set_viewers(scheduler, &viewer, 1));
        OK(hemiola_begin_frame(scheduler, 1.0 / 60));
        long long begun = now(), resumed;
        while ((resumed = now()) < begun + OTHER_WORK) {}
        OK(hemiola_run_prefetching(set, think, agents, agents, sizeof(Agent)));
        OK(hemiola_end_frame(scheduler));
        long long time = now() - resumed + begun - start;
        printf("%lld %lld\n", (long long)stats_of(set).ticked, time);
    }
    OK(hemiola_destroy(scheduler));
    free(agents);
}
