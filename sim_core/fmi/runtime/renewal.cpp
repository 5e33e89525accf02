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

// So many instances are made with no question asked, and so many if there is no safe way.
constexpr std::int64_t kUntried = 100, kMostUnsafe = 700;

// A process has 1,024 thread-local keys, and some FMUs take one for each instance.
constexpr int kRenewalsTried = 1200, kWarmUp = 20;
constexpr std::clock_t kLongestRenewalTrial = 3 * CLOCKS_PER_SEC;
constexpr std::size_t kPointsOfARenewal = 4;

constexpr double kHeapJitter = 4096, kMostReclaimed = 1e6, kMostLeaked = 256e6;  // bytes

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

double Renewal::leak_of(bool resets, bool reclaims) const {
  const auto trial = [&] {
    std::unique_ptr<Binary> binary;
    std::unique_ptr<Instance> instance;
    const auto walk = [&](std::size_t points) {
      if (instance && resets) {
        instance->reset();
      } else {
        instance.reset();
        if (!binary) binary = package_.load({}, reclaims);
        instance = std::make_unique<Instance>(package_, *binary);
      }
      const double next_event = instance->start(package_.defaults).next_event;
      return TestWalk(*instance, package_, next_event)
          .through(std::span(traits_.points).first(std::min(points, traits_.points.size())));
    };
    const auto heap = [&] {
      if (reclaims) instance.reset();
      if (reclaims) binary.reset();
      return heap_in_use();
    };
    for (int round = 0; round < kWarmUp; ++round) {
      if (!agree(walk(SIZE_MAX), traits_.baseline, traits_.noise())) return HUGE_VAL;
    }
    const double before = heap();
    const pthread_key_t key = next_thread_key();
    int rounds = 0;
    for (; rounds < kWarmUp || (rounds < kRenewalsTried && std::clock() < kLongestRenewalTrial);
         ++rounds) {
      walk(kPointsOfARenewal);
    }
    return next_thread_key() == key ? (heap() - before - kHeapJitter) / rounds : HUGE_VAL;
  };
  return try_in_child(trial).value_or(HUGE_VAL);
}

const Renewal::Method& Renewal::method() const {
  std::call_once(tried_, [&] {
    for (const bool resets : {true, false}) {
      Method tried{resets, leak_of(resets, false)};
      tried.reclaims = tried.leak > 0 && std::isfinite(tried.leak) && leak_of(resets, true) <= 0;
      const bool is_endless = tried.leak <= 0 || tried.reclaims;
      if (is_endless || tried.leak <= method_.leak) method_ = tried;
      if (is_endless) return;
    }
  });
  return method_;
}

bool Renewal::is_endless() const { return method().leak <= 0 || method().reclaims; }

bool Renewal::is_worn(std::int64_t renewals) const {
  if (package_.description.is_single && renewals > 0 && (count_ < kUntried || !is_endless()))
    return true;
  return count_ > kUntried && method().reclaims &&
         static_cast<double>(renewals - kUntried) * method().leak > kMostReclaimed;
}

std::unique_ptr<Binary> Renewal::load(OnLine on_line) const {
  return package_.load(std::move(on_line), count_ > kUntried && method().reclaims);
}

void Renewal::renew(std::unique_ptr<Instance>& instance, Binary& binary) const {
  const std::int64_t count = ++count_;
  if (instance && count > kUntried) {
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
  instance = std::make_unique<Instance>(package_, binary);
}

}  // namespace twind::fmi
