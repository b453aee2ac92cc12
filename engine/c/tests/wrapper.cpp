// What hemiola.hpp adds, and the host's threads.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <hemiola.hpp>
#include <numeric>
#include <span>
#include <string>
#include <thread>

using namespace hemiola;

#define EXPECT(...) \
    ((__VA_ARGS__) ? void() : (std::fprintf(stderr, "wrapper.cpp:%d: expected %s\n", __LINE__, #__VA_ARGS__), std::exit(1)))

template <class Exception, class Work> static std::string thrown(Work work) {
    try {
        work();
    } catch (const Exception &exception) {
        return exception.what();
    }
    return "nothing";
}

template <class Work> static hemiola_result code_of(Work work) {
    try {
        work();
    } catch (const Error &error) {
        return error.code;
    }
    return HEMIOLA_OK;
}

// A parallel set, all of which ticks in every frame.
static Set everyone(Scheduler &scheduler, size_t count) {
    SetSettings settings;
    settings.budget = HEMIOLA_BUDGET_NONE;
    settings.parallel = true;
    Set set(scheduler, "everyone", settings);
    std::vector<Id> ids(count);
    std::iota(ids.begin(), ids.end(), 0);
    set.add(std::span(ids));
    return set;
}

static void owners_move_and_may_go_in_any_order() {
    Scheduler first(1), second(1);
    Set set = everyone(first, 3), other = everyone(second, 4);
    Set moved = std::move(set);
    EXPECT(code_of([&] { set.stats(); }) == HEMIOLA_NULL && moved.contains(2));
    first = std::move(second);
    EXPECT(code_of([&] { moved.stats(); }) == HEMIOLA_STALE && other.stats().objects == 4);
    hemiola_set handle = other.handle();
    other = Set();
    EXPECT(hemiola_wake(handle, 0) == HEMIOLA_STALE);
}

static void refusals_throw() {
    Scheduler scheduler(0);
    Set set(scheduler, "few");
    std::array<float, 3> positions[2] = {};
    set.add({0, 1}, positions);
    EXPECT(thrown<Error>([&] { set.remove({7}); }) == "hemiola_remove: id 7 is not in the set `few`");
    EXPECT(code_of([&] { set.set_positions({0}, positions); }) == HEMIOLA_INVALID);
    scheduler.set_budget(0.5);
    scheduler.begin_frame(0.01);
    EXPECT(code_of([&] { set.run([&](Tick &tick) { set.remove({tick.id}); }); }) == HEMIOLA_IN_CALLBACK);
    EXPECT(scheduler.budget() == 0.5 && scheduler.spent() == set.stats().spent);
}

static void an_exception_costs_only_its_own_tick_and_comes_out_of_run() {
    Scheduler scheduler(2);
    Set set = everyone(scheduler, 5000);
    std::vector<int> ticks(5000);
    auto run = [&] {
        scheduler.begin_frame(0.01);
        set.run(ticks, [](int &count, Tick &tick) { tick.id % 1000 == 7 ? throw std::logic_error("mine") : count++; });
    };
    EXPECT(thrown<std::logic_error>(run) == "mine" && std::accumulate(ticks.begin(), ticks.end(), 0) == 4995);
    ticks.resize(5);
    EXPECT(thrown<std::out_of_range>(run) != "nothing" && ticks[4] == 2);
}

// A host that starts a thread for each job.
struct Host {
    std::mutex mutex;
    std::vector<std::jthread> threads;
    void operator()(Task task) {
        std::lock_guard lock(mutex);
        threads.emplace_back(task);
    }
};

static void the_hosts_threads_tick_and_are_refused_calls_too() {
    Host host;
    Scheduler scheduler(2, std::ref(host));
    Set set = everyone(scheduler, 200);
    std::vector<int> ticks(200);
    std::atomic<bool> was_helped = false;
    int frames = 0;
    for (auto caller = std::this_thread::get_id(); !was_helped && frames < 10000; frames++) {
        scheduler.begin_frame(0.01);
        set.run(ticks, [&](int &count, Tick &) {
            count++;
            if (std::this_thread::get_id() != caller) was_helped = true;
            EXPECT(hemiola_destroy(scheduler.handle()) == HEMIOLA_IN_CALLBACK);
            std::this_thread::sleep_for(std::chrono::microseconds(10));
        });
    }
    EXPECT(was_helped && ticks == std::vector(200, frames));
}

static void a_host_that_runs_tasks_at_once_late_twice_or_not_at_all_does_no_harm() {
    std::vector<Task> late;
    const std::function<void(Task)> hosts[] = {
        [](Task task) { task(); },
        [&](Task task) { late.push_back(task); },
        [](Task) { throw std::length_error("the queue is full"); },
    };
    for (const auto &host : hosts) {
        Scheduler scheduler(2, host);
        scheduler.set_budget(0.0001);
        Set set = everyone(scheduler, 3000);
        set.configure({});
        std::vector<int> ticks(3000);
        for (int frame = 0; std::find(ticks.begin(), ticks.end(), 0) != ticks.end(); frame++) {
            std::string problem = thrown<std::length_error>([&] { scheduler.begin_frame(0.01); });
            EXPECT(problem == (&host == &hosts[2] ? "the queue is full" : "nothing") && frame < 10000);
            set.run(ticks, [](int &count, Tick &) { count++; });
        }
    }
    EXPECT(late.size() == 2);
    for (Task task : {late[0], late[0], late[1]}) EXPECT(hemiola_work(task.number) == HEMIOLA_OK);
}

static void a_second_thread_is_refused_while_the_first_runs() {
    Scheduler scheduler(0);
    Set set = everyone(scheduler, 1);
    hemiola_result result = HEMIOLA_OK;
    scheduler.begin_frame(0.01);
    set.run([&](Tick &) { std::jthread([&] { result = hemiola_destroy(scheduler.handle()); }).join(); });
    EXPECT(result == HEMIOLA_BUSY);
}

int main() {
    owners_move_and_may_go_in_any_order();
    refusals_throw();
    an_exception_costs_only_its_own_tick_and_comes_out_of_run();
    the_hosts_threads_tick_and_are_refused_calls_too();
    a_host_that_runs_tasks_at_once_late_twice_or_not_at_all_does_no_harm();
    a_second_thread_is_refused_while_the_first_runs();
}
