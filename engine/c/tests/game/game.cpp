// The game of game.rs, through hemiola.hpp.
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <hemiola.hpp>

using Positions = std::vector<std::array<float, 3>>;
constexpr uint64_t objects = 3000, frames = 200;

static uint64_t mix(uint64_t state, uint64_t value) {
    uint64_t mixed = ((state ^ value) + 1) * 0x9e3779b97f4a7c15u;
    return mixed ^ (mixed >> 29);
}

static Positions::value_type place(uint64_t seed) { return {float(seed % 400), 0, float(seed / 400 % 400)}; }

static void happen(hemiola::Set &set, uint64_t random, uint64_t frame) {
    hemiola::Id id = (random >> 32) % objects;
    switch (random % 8) {
    case 0:
        set.remove({id});
        return set.add({id}, Positions{place(random >> 8)});
    case 1: return set.sleep(id);
    case 2: return set.wake(id);
    case 3: return set.tick_soon(id);
    case 4: return set.set_importance(id, float(frame + 2));
    default: return set.set_positions({id}, Positions{place(random >> 8)});
    }
}

int main(int argc, char **argv) {
    std::vector<hemiola::Id> ids;
    Positions positions;
    for (uint64_t id = 0; id < objects; id++) {
        ids.push_back(id);
        positions.push_back(place(mix(7, id)));
    }
    hemiola::Scheduler scheduler(argc > 1 ? std::atoi(argv[1]) : 0);
    hemiola::SetSettings tiered, parallel;
    tiered.budget = parallel.budget = HEMIOLA_BUDGET_COUNT;
    tiered.count = 300;
    tiered.tiers = {{20, 0, 0}, {0, 0.125f, 0.125}};
    parallel.count = 500;
    parallel.parallel = true;
    hemiola::Set sets[] = {{scheduler, "game", tiered}, {scheduler, "game", parallel}};
    for (hemiola::Set &set : sets) set.add(ids, positions);

    std::vector<std::vector<uint64_t>> states(2, std::vector<uint64_t>(objects));
    uint64_t random = 1, hash = 0;
    for (uint64_t frame = 0; frame < frames; frame++) {
        for (int event = 0; event < 40; event++) happen(sets[event % 2], random = mix(random, 0), frame);
        scheduler.set_viewers({hemiola::Viewer{{2 * float(frame), 0, 200}, {}, 0}});
        scheduler.begin_frame(1.0 / 64);
        for (size_t set = 0; set < 2; set++) {
            sets[set].run(states[set], [frame](uint64_t &state, hemiola::Tick &tick) {
                state = mix(mix(mix(state, frame), tick.nanoseconds), tick.tier);
                if (state % 16 == 0) tick.charge = 3;
                if (state % 16 == 1) tick.again = true;
                if (state % 16 == 2) tick.sleep = 0.25f;
            });
            hash = mix(hash, sets[set].stats().ticked);
            for (auto [id, from, to] : sets[set].tier_changes()) hash = mix(mix(mix(hash, id), from), to);
        }
        scheduler.end_frame();
    }
    for (const auto &set : states) {
        for (uint64_t state : set) hash = mix(hash, state);
    }
    std::printf("%016" PRIx64 "\n", hash);
}
