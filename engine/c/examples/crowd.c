/* A crowd whose animation and AI share 1 ms a frame. The 40 who matter most animate in full, in every frame. */
#include <hemiola.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) ((call) == HEMIOLA_OK ? (void)0 : (fprintf(stderr, "%s\n", hemiola_last_error()), exit(1)))
enum { PEOPLE = 20000, ROW = 200 };

typedef struct { float position[3], pose, face, hunger; } Person;
static Person people[PEOPLE];
static uint64_t ids[PEOPLE];

static void animate(void *context, hemiola_tick *ticks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Person *person = (Person *)context + ticks[i].id;
        person->pose += ticks[i].dt; /* all the time since its last tick */
        if (ticks[i].tier == 0) person->face += ticks[i].dt;
    }
}

static void think(void *context, hemiola_tick *ticks, size_t count) {
    for (size_t i = 0; i < count; i++) ((Person *)context)[ticks[i].id].hunger += ticks[i].dt;
}

int main(void) {
    hemiola_settings settings = hemiola_default_settings();
    hemiola_set_settings lod = hemiola_default_set_settings(), plain = lod;
    hemiola_tier tiers[] = {{.cap = 40}, {.min_weight = 0.05f, .interval = 0.1}};
    lod.tiers = tiers, lod.tier_count = 2, lod.last_tier_interval = 1.0;
    hemiola_scheduler scheduler;
    hemiola_set animation, ai;
    CHECK(hemiola_create(&settings, &scheduler));
    CHECK(hemiola_set_budget(scheduler, 0.001));
    CHECK(hemiola_create_set(scheduler, "animation", &lod, &animation));
    CHECK(hemiola_create_set(scheduler, "ai", &plain, &ai));
    for (unsigned i = 0; i < PEOPLE; i++) {
        ids[i] = i;
        people[i] = (Person){.position = {2.0f * (float)(i % ROW), 0, 2.0f * (float)(i / ROW)}};
    }
    CHECK(hemiola_add(animation, ids, PEOPLE, people->position, sizeof(Person)));
    CHECK(hemiola_add(ai, ids, PEOPLE, people->position, sizeof(Person)));
    CHECK(hemiola_set_importance(animation, PEOPLE - 1, 10000)); /* the hero matters from afar */

    for (int frame = 0; frame < 120; frame++) {
        hemiola_viewer camera = {.position = {0.1f * (float)frame, 2, 0}};
        for (int i = 0; i < PEOPLE; i++) people[i].position[2] += 0.01f;
        CHECK(hemiola_set_positions(animation, ids, PEOPLE, people->position, sizeof(Person)));
        CHECK(hemiola_set_positions(ai, ids, PEOPLE, people->position, sizeof(Person)));
        CHECK(hemiola_set_viewers(scheduler, &camera, 1));
        CHECK(hemiola_begin_frame(scheduler, 1.0 / 60)); /* a worker ranks while you do input and physics */
        CHECK(hemiola_run(ai, think, people));
        CHECK(hemiola_run(animation, animate, people));
        CHECK(hemiola_end_frame(scheduler));
    }
    hemiola_explanation why;
    CHECK(hemiola_explain(animation, PEOPLE / 2, &why, sizeof why));
    printf("The hero had %.1f s in full detail. Someone far away: %s\n", people[PEOPLE - 1].face, why.text);
    CHECK(hemiola_destroy(scheduler));
}
