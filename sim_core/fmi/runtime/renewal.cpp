#include "sim_core/fmi/runtime/renewal.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include <malloc.h>
#include <pthread.h>

#include "sim_core/fmi/runtime/child_trial.hpp"

namespace twind::fmi {
namespace {

// So many are made with no question asked, and so many if there is no sound way.
constexpr std::int64_t kUntried = 100, kMostUnsound = 700;

// A binary is not trusted much further than it was tried: OpenModelica's leak into a pool of their
// own, which shows only once that is full. One that cannot be unloaded is kept for good.
constexpr std::int64_t kUsesOfABinary = 500, kForGood = INT64_MAX;

constexpr int kWarmUp = 20;
constexpr std::int64_t kRenewalsTried = 1200, kLoadsTried = 50;
constexpr std::clock_t kLongestRenewalTrial = 2 * CLOCKS_PER_SEC;
constexpr std::size_t kPointsOfARenewal = 4;
constexpr double kHeapJitter = 4096, kMostGrowth = 32e6;  // bytes

// Small blocks in the allocator's own cache count as in use, so that is filled first.
double heap_in_use() {
  for (std::size_t size = 24; size <= 1032; size += 16) {
    std::array<void* volatile, 16> blocks{};
    for (void* volatile& block : blocks) block = std::malloc(size);
    for (void* const block : blocks) std::free(block);
  }
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

pthread_key_t next_thread_key() {
  pthread_key_t key = 0;
  if (pthread_key_create(&key, nullptr) == 0) pthread_key_delete(key);
  return key;
}

}  // namespace

void Renewal::renew_by(const Method& method, Seat& seat, const OnLine& on_line) const {
  if (seat.instance && seat.reclaims == method.reclaims && seat.uses++ < method.uses) {
    try {
      if (method.resets) return seat.instance->reset();
    } catch (const FmuError&) {  // NOLINT(bugprone-empty-catch): a new one will do.
    }
    seat.instance.reset();
  } else {
    seat.instance.reset();
    seat.binary.reset();
    seat.binary = package_.load(on_line, method.reclaims);
    seat.uses = 1;
    seat.reclaims = method.reclaims;
  }
  seat.instance = std::make_unique<Instance>(package_, *seat.binary);
}

/// It must give the same results each time, and leave nothing behind.
bool Renewal::is_sound(const Method& method) const {
  const auto trial = [&] {
    Seat seat;
    const auto walk = [&](std::size_t points) {
      renew_by(method, seat, {});
      const double next_event = seat.instance->start(package_.defaults).next_event;
      return TestWalk(*seat.instance, package_, next_event)
          .through(std::span(traits_.points).first(std::min(points, traits_.points.size())));
    };
    const auto heap_at_rest = [&] {
      if (method.uses != kForGood) {
        seat.instance.reset();
        seat.binary.reset();
      }
      return heap_in_use();
    };
    const int lingering = Binary::lingering();
    for (int round = 0; round < kWarmUp; ++round) {
      if (!agree(walk(SIZE_MAX), traits_.baseline, traits_.noise())) return false;
    }
    const double before = heap_at_rest();
    const pthread_key_t key = next_thread_key();
    walk(kPointsOfARenewal);
    const double in_use = heap_in_use();
    for (std::int64_t round = 1; round < (method.uses == 1 ? kLoadsTried : kRenewalsTried);
         ++round) {
      if (round > kWarmUp && std::clock() > kLongestRenewalTrial) break;
      walk(kPointsOfARenewal);
      if (round % kWarmUp == 0 && heap_in_use() > in_use + kMostGrowth) return false;
    }
    return heap_at_rest() <= before + kHeapJitter && next_thread_key() == key &&
           Binary::lingering() == lingering;
  };
  return try_in_child(trial) == 1;
}

// From the quickest to the slowest.
const std::optional<Renewal::Method>& Renewal::method() const {
  std::call_once(tried_, [&] {
    for (const Method& each : std::initializer_list<Method>{{true, kUsesOfABinary, false},
                                                            {true, kUsesOfABinary, true},
                                                            {true, kForGood, false},
                                                            {false, kUsesOfABinary, false},
                                                            {false, kUsesOfABinary, true},
                                                            {false, kForGood, false},
                                                            {false, 1, false},
                                                            {false, 1, true}}) {
      if (!method_ && is_sound(each)) method_ = each;
    }
  });
  return method_;
}

void Renewal::renew(Seat& seat, const OnLine& on_line) const {
  const std::int64_t count = ++count_;
  if (count > kUntried && is_endless()) return renew_by(*method(), seat, on_line);
  if (count > kMostUnsound) {
    throw FmuError(
        "would have to be initialised yet again, and crashes or leaks memory when that is done "
        "often; export it with a newer tool, or make the parameters that change tunable");
  }
  renew_by({false, package_.description.is_single ? 1 : kUntried}, seat, on_line);
}

}  // namespace twind::fmi
