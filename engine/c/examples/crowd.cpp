// A crowd whose animation and AI share 1 ms a frame. The 40 who matter most animate in full, in every frame.
#include <cstdio>
#include <hemiola.hpp>

struct Vector { float x, y, z; };
struct Person {
    Vector position;
    float pose = 0, face = 0, hunger = 0;
};

int main() {
    std::vector<Person> people;
    std::vector<hemiola::Id> ids;
    for (unsigned i = 0; i < 20000; i++) {
        ids.push_back(i);
        people.push_back({{2.0f * float(i % 200), 0, 2.0f * float(i / 200)}});
    }
    hemiola::Scheduler scheduler;
    scheduler.set_budget(0.001);
    hemiola::SetSettings lod;
    lod.tiers = {{40, 0, 0}, {0, 0.05f, 0.1}}; // the top 40; then those of weight 0.05 or more, at 10 Hz
    lod.last_tier_interval = 1.0;
    hemiola::Set animation(scheduler, "animation", lod), ai(scheduler, "ai");
    animation.add(ids, {people, &Person::position});
    ai.add(ids, {people, &Person::position});
    animation.set_importance(ids.back(), 10000); // the hero matters from afar

    for (int frame = 0; frame < 120; frame++) {
        for (Person &person : people) person.position.z += 0.01f;
        animation.set_positions(ids, {people, &Person::position});
        ai.set_positions(ids, {people, &Person::position});
        scheduler.set_viewers({hemiola::Viewer{{0.1f * float(frame), 2, 0}, {}, 0}});
        scheduler.begin_frame(1.0 / 60); // a worker ranks while you do input and physics
        ai.run(people, [](Person &person, hemiola::Tick &tick) { person.hunger += tick.dt; });
        animation.run(people, [](Person &person, hemiola::Tick &tick) {
            person.pose += tick.dt; // all the time since its last tick
            if (tick.tier == 0) person.face += tick.dt;
        });
        scheduler.end_frame();
    }
    std::printf("The hero had %.1f s in full detail. ", people.back().face);
    std::printf("Someone far away: %s\n", animation.explain(10000).text);
}
