#include "sim_core/fmi/runtime/renewal.hpp"

#include <algorithm>
#include <ctime>

#include <malloc.h>
#include <pthread.h>

#include "sim_core/fmi/runtime/child_trial.hpp"

namespace twind::fmi {
namespace {

// So many instances are made with no question asked, and so many if there is no safe way.
constexpr std::int64_t kUntried = 100, kMostUnsafe = 700;

// A process has 1,024 thread-local keys, and some FMUs take one for each instance.
constexpr int kRenewalsTried = 1200, kWarmUp = 20;
constexpr std::clock_t kLongestRenewalTrial = 3 * CLOCKS_PER_SEC;
constexpr std::size_t kPointsOfARenewal = 4;

constexpr double kNoLeak = 8, kMostLeaked = 256e6;  // bytes

double heap_in_use() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

pthread_key_t next_thread_key() {
  pthread_key_t key = 0;
  if (pthread_key_create(&key, nullptr) == 0) pthread_key_delete(key);
  return key;
}

}  // namespace

double Renewal::leak_of(bool resets) const {
  const auto trial = [&] {
    const std::unique_ptr<Binary> binary = package_.load();
    auto instance = std::make_unique<Instance>(package_, *binary);
    const auto walk = [&](std::size_t points) {
      const double next_event = instance->start(package_.defaults).next_event;
      return TestWalk(*instance, package_, next_event)
          .through(std::span(traits_.points).first(std::min(points, traits_.points.size())));
    };
    const auto renew = [&] {
      if (resets) return instance->reset();
      instance.reset();
      instance = std::make_unique<Instance>(package_, *binary);
    };
    for (int round = 0; round < kWarmUp; ++round, renew()) {
      if (!agree(walk(SIZE_MAX), traits_.baseline, traits_.noise())) return HUGE_VAL;
    }
    const double heap = heap_in_use();
    const pthread_key_t key = next_thread_key();
    int rounds = 0;
    for (; rounds < kWarmUp || (rounds < kRenewalsTried && std::clock() < kLongestRenewalTrial);
         ++rounds, renew()) {
      walk(kPointsOfARenewal);
    }
    return next_thread_key() == key ? (heap_in_use() - heap) / rounds : HUGE_VAL;
  };
  return try_in_child(trial).value_or(HUGE_VAL);
}

const Renewal::Method& Renewal::method() const {
  std::call_once(tried_, [&] {
    method_ = {true, leak_of(true)};
    if (method_.leak < kNoLeak) return;
    if (const double leak = leak_of(false); leak <= method_.leak) method_ = {false, leak};
  });
  return method_;
}

bool Renewal::is_endless() const { return method().leak < kNoLeak; }

void Renewal::renew(std::unique_ptr<Instance>& instance, std::unique_ptr<Binary>& binary,
                    const OnLine& on_line) const {
  const std::int64_t count = ++count_;
  const bool is_used = instance != nullptr;
  if (is_used && count > kUntried) {
    if (!is_endless() && count > kMostUnsafe &&
        static_cast<double>(count) * method().leak > kMostLeaked) {
      throw FmuError(
          "would have to be initialised yet again, and crashes or leaks memory when that is done "
          "often; export it with a newer tool, or make the parameters that change tunable");
    }
    try {
      if (method().resets) return instance->reset();
    } catch (const FmuError&) {  // NOLINT(bugprone-empty-catch): a new one will do.
    }
  }
  instance.reset();
  if (!binary || (is_used && package_.description.is_single && (count <= kUntried || !is_endless())))
    binary = package_.load(on_line);
  instance = std::make_unique<Instance>(package_, *binary);
}

}  // namespace twind::fmi
