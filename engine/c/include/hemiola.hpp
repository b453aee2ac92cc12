// Hemiola's scheduler for C++17. hemiola.h describes each call and struct; here a refused call throws hemiola::Error.
// Without exceptions, use hemiola.h alone.

#ifndef HEMIOLA_HPP
#define HEMIOLA_HPP

#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "hemiola.h"

namespace hemiola {

using Explanation = hemiola_explanation;
using Id = uint64_t;
using Stats = hemiola_stats;
using Tick = hemiola_tick;
using Tier = hemiola_tier;
using TierChange = hemiola_tier_change;
using Viewer = hemiola_viewer;

inline constexpr double forever = std::numeric_limits<double>::infinity();

class Error : public std::runtime_error {
public:
    Error(hemiola_result result, const char *message) : std::runtime_error(message), code(result) {}
    hemiola_result code;
};

// Items that lie side by side: a std::span, a vector, an array, or a list in braces as an argument.
template <class T> class Span {
public:
    Span() = default;
    template <class Pointer, class = std::enable_if_t<std::is_same_v<std::remove_const_t<Pointer>, std::remove_const_t<T>>>>
    Span(Pointer *data, size_t size) : data_(data), size_(size) {}
    template <class Range, class = std::enable_if_t<std::is_convertible_v<
                               std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))> (*)[], T (*)[]>>>
    Span(Range &&range) : Span(std::data(range), std::size(range)) {}
    Span(std::initializer_list<std::remove_const_t<T>> list) : Span(list.begin(), list.size()) {}

    T *data() const { return data_; }
    size_t size() const { return size_; }
    T *begin() const { return data_; }
    T *end() const { return data_ + size_; }
    T &operator[](size_t index) const { return data_[index]; }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

// A range of vectors of three floats, such as glm::vec3, or such a member of each struct in a range.
class Positions {
public:
    template <class Range, class = decltype(std::data(std::declval<const Range &>()))>
    Positions(const Range &vectors) : Positions(std::data(vectors), std::size(vectors), sizeof *std::data(vectors)) {}
    template <class Range, class Item, class Vector>
    Positions(const Range &items, Vector Item::*member)
        : Positions(std::size(items) ? &(std::data(items)->*member) : nullptr, std::size(items), sizeof *std::data(items)) {}

private:
    friend class Set;
    template <class Vector>
    Positions(const Vector *first, size_t count, size_t stride)
        : first_(reinterpret_cast<const float *>(first)), count_(count), stride_(stride) {
        static_assert(sizeof(Vector) == 12 || sizeof(Vector) == 16, "a position is three floats; convert doubles first");
    }
    const float *first_;
    size_t count_, stride_;
};

namespace detail {

inline void require(hemiola_result result) {
    if (result != HEMIOLA_OK) throw Error(result, hemiola_last_error());
}

// Keeps the first exception of the callbacks on any thread, until it can be thrown on the caller's side.
class FirstException {
public:
    template <class Work> bool guard(Work &&work) noexcept {
        try {
            work();
            return true;
        } catch (...) {
            std::lock_guard<std::mutex> lock(mutex_);
            if (!first_) first_ = std::current_exception();
            return false;
        }
    }
    void rethrow() {
        std::lock_guard<std::mutex> lock(mutex_);
        if (first_) std::rethrow_exception(std::exchange(first_, nullptr));
    }

private:
    std::mutex mutex_;
    std::exception_ptr first_;
};

template <class Handle, hemiola_result (*destroy)(Handle)> class Owner {
public:
    Owner() = default;
    Owner(Owner &&other) noexcept : handle_(std::exchange(other.handle_, Handle{})) {}
    Owner &operator=(Owner other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Owner() {
        if (handle_.bits) destroy(handle_);
    }
    // For calls to hemiola.h.
    Handle handle() const { return handle_; }

protected:
    Handle handle_{};
};

} // namespace detail

// It owns its tiers, in place of the pointer and the count.
struct SetSettings : hemiola_set_settings {
    SetSettings() : hemiola_set_settings(hemiola_default_set_settings()) {}
    std::vector<Tier> tiers;

private:
    friend class Set;
    using hemiola_set_settings::tier_count;
    hemiola_set_settings plain() const {
        hemiola_set_settings settings = *this;
        settings.tiers = tiers.data();
        settings.tier_count = tiers.size();
        return settings;
    }
};

// What a job of yours calls, once.
struct Task {
    uint32_t number;
    void operator()() const noexcept { hemiola_work(number); }
};

class Scheduler : public detail::Owner<hemiola_scheduler, hemiola_destroy> {
public:
    // With `submit`, it uses your threads. What that throws comes out of the next begin_frame, once the frame has begun.
    explicit Scheduler(int workers = -1, std::function<void(Task)> submit = nullptr) {
        hemiola_settings settings = hemiola_default_settings();
        settings.workers = workers;
        if (submit) {
            host_ = std::make_unique<Host>();
            host_->submit = std::move(submit);
            settings.submit_context = host_.get();
            settings.submit = [](void *context, uint32_t task) {
                Host &host = *static_cast<Host *>(context);
                return host.thrown.guard([&] { host.submit(Task{task}); });
            };
        }
        detail::require(hemiola_create(&settings, &handle_));
    }
    Scheduler(Scheduler &&) = default;
    Scheduler &operator=(Scheduler other) noexcept {
        std::swap(handle_, other.handle_);
        std::swap(host_, other.host_);
        return *this;
    }
    ~Scheduler() {
        // One that cannot be destroyed, from inside its own callback, may still submit.
        if (handle_.bits && hemiola_destroy(std::exchange(handle_, {})) != HEMIOLA_OK) static_cast<void>(host_.release());
    }

    void set_budget(double seconds) { detail::require(hemiola_set_budget(handle_, seconds)); }
    void set_frame_rate(float rate) { detail::require(hemiola_set_frame_rate(handle_, rate)); }
    void set_viewers(Span<const Viewer> viewers) {
        detail::require(hemiola_set_viewers(handle_, viewers.data(), viewers.size()));
    }
    void begin_frame(double delta) {
        detail::require(hemiola_begin_frame(handle_, delta));
        if (host_) host_->thrown.rethrow();
    }
    void end_frame() { detail::require(hemiola_end_frame(handle_)); }
    double budget() const { return budget_and_spent().first; }
    double spent() const { return budget_and_spent().second; }

private:
    std::pair<double, double> budget_and_spent() const {
        std::pair<double, double> times;
        detail::require(hemiola_get_budget(handle_, &times.first, &times.second));
        return times;
    }
    struct Host {
        std::function<void(Task)> submit;
        detail::FirstException thrown;
    };
    std::unique_ptr<Host> host_;
};

// It may outlive its scheduler, and then refuses every call.
class Set : public detail::Owner<hemiola_set, hemiola_destroy_set> {
public:
    Set() = default;
    Set(Scheduler &scheduler, const char *name, const SetSettings &settings = {}) {
        hemiola_set_settings plain = settings.plain();
        detail::require(hemiola_create_set(scheduler.handle(), name, &plain, &handle_));
    }
    void configure(const SetSettings &settings) {
        hemiola_set_settings plain = settings.plain();
        detail::require(hemiola_configure_set(handle_, &plain));
    }

    void add(Span<const Id> ids) { detail::require(hemiola_add(handle_, ids.data(), ids.size(), nullptr, 0)); }
    void add(Span<const Id> ids, Positions positions) { place(hemiola_add, ids, positions); }
    void set_positions(Span<const Id> ids, Positions positions) { place(hemiola_set_positions, ids, positions); }
    void remove(Span<const Id> ids) { detail::require(hemiola_remove(handle_, ids.data(), ids.size())); }
    bool contains(Id id) const { return get<bool>(hemiola_contains, id); }
    void set_importance(Id id, float importance) { detail::require(hemiola_set_importance(handle_, id, importance)); }
    void sleep(Id id, double seconds = forever) { detail::require(hemiola_sleep(handle_, id, seconds)); }
    void wake(Id id) { detail::require(hemiola_wake(handle_, id)); }
    void tick_soon(Id id) { detail::require(hemiola_tick_soon(handle_, id)); }
    void tick_next_frame(Id id) { detail::require(hemiola_tick_next_frame(handle_, id)); }
    void always_tick(Id id, bool always = true) { detail::require(hemiola_always_tick(handle_, id, always)); }

    // Calls tick(Tick &) for each object whose turn it is. An exception affects only its own, and the first comes out of
    // this call afterwards.
    template <class Function> void run(Function &&tick) { run_prefetching(nullptr, 0, tick); }

    // Calls tick(items[id], Tick &), and prefetches the items. An id beyond them throws std::out_of_range.
    template <class Range, class Function> void run(Range &items, Function &&tick) {
        auto *data = std::data(items);
        const size_t size = std::size(items);
        auto tick_item = [data, size, &tick](Tick &one) {
            if (one.id >= size) throw std::out_of_range("hemiola::Set::run: an id is beyond the items");
            tick(data[one.id], one);
        };
        run_prefetching(data, sizeof *data, tick_item);
    }

    uint32_t tier(Id id) const { return get<uint32_t>(hemiola_get_tier, id); }
    // It lasts until the next call of this.
    Span<const TierChange> tier_changes() {
        for (size_t count = 0;; changes_.resize(2 * count)) {
            detail::require(hemiola_get_tier_changes(handle_, changes_.data(), changes_.size(), &count));
            if (count <= changes_.size()) return {changes_.data(), count};
        }
    }
    Stats stats() const {
        Stats result;
        detail::require(hemiola_get_stats(handle_, &result, sizeof result));
        return result;
    }
    Explanation explain(Id id) const {
        Explanation result;
        detail::require(hemiola_explain(handle_, id, &result, sizeof result));
        return result;
    }

private:
    template <class Result, class Call> Result get(Call call, Id id) const {
        Result result{};
        detail::require(call(handle_, id, &result));
        return result;
    }
    template <class Call> void place(Call call, Span<const Id> ids, Positions positions) {
        if (ids.size() != positions.count_) throw Error(HEMIOLA_INVALID, "hemiola::Set: each id needs one position");
        detail::require(call(handle_, ids.data(), ids.size(), positions.first_, positions.stride_));
    }
    template <class Function> void run_prefetching(const void *data, size_t stride, Function &tick) {
        struct Run {
            Function &tick;
            detail::FirstException thrown;
        } run{tick, {}};
        auto batch = [](void *context, Tick *ticks, size_t count) {
            Run &own = *static_cast<Run *>(context);
            for (size_t index = 0; index < count; index++) own.thrown.guard([&] { own.tick(ticks[index]); });
        };
        detail::require(data ? hemiola_run_prefetching(handle_, batch, &run, data, stride)
                             : hemiola_run(handle_, batch, &run));
        run.thrown.rethrow();
    }
    std::vector<TierChange> changes_;
};

} // namespace hemiola

#endif
