// The case of bench.rs, through hemiola.hpp.
#include <chrono>
#include <cmath>
#include <hemiola.hpp>
#include <iostream>
#include <numeric>
#include <string>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct alignas(64) Agent {
    float position[3], age;
    uint64_t state;
    uint32_t rounds;
};

static uint64_t spend(uint32_t rounds, uint64_t state) {
    while (rounds--) state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15u;
    return state;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    std::vector<hemiola::Id> ids(200000);
    std::iota(ids.begin(), ids.end(), 0);
    std::vector<Agent> agents;
    for (hemiola::Id id : ids) {
        uint64_t state = spend(4, id + 1);
        float x = float(state >> 48) / 65.536f - 500, z = float(state >> 32 & 0xffff) / 65.536f - 500;
        agents.push_back({{x, 0, z}, 0, state, uint32_t(std::stoi(argv[1]))});
    }
    hemiola::Scheduler scheduler(1);
    scheduler.set_budget(0.002);
    hemiola::Set set(scheduler, "agents");
    set.add(ids, {agents, &Agent::position});
    for (int frame = 0; frame < std::stoi(argv[2]); frame++) {
        hemiola::Viewer viewer{{250 * std::cos(float(frame) / 1500), 0, 250 * std::sin(float(frame) / 1500)}, {}, 0};
        auto start = Clock::now();
        scheduler.set_viewers({viewer});
        scheduler.begin_frame(1.0 / 60);
        auto begun = Clock::now(), resumed = begun;
        while ((resumed = Clock::now()) < begun + 4ms) {}
        set.run(agents, [](Agent &agent, hemiola::Tick &tick) {
            agent.state = spend(agent.rounds, agent.state);
            agent.age += tick.dt;
        });
        scheduler.end_frame();
        auto time = Clock::now() - resumed + (begun - start);
        std::cout << set.stats().ticked << ' ' << time / 1ns << '\n';
    }
}
