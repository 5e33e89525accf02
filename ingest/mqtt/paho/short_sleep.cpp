#include "ingest/mqtt/paho/short_sleep.hpp"

#include <atomic>
#include <ctime>

#include <unistd.h>

namespace twind::ingest {
namespace {

// Not 0, or Paho would spin once its socket is closed.
constexpr useconds_t kLongestNap = 1000;

thread_local bool naps_are_short = false;
std::atomic<std::uint64_t> shortened_naps = 0;

}  // namespace

void shorten_sleeps_of_this_thread() { naps_are_short = true; }

std::uint64_t sleeps_shortened() { return shortened_naps; }

}  // namespace twind::ingest

extern "C" [[gnu::visibility("default")]] int usleep(useconds_t useconds) {
  if (twind::ingest::naps_are_short && useconds > twind::ingest::kLongestNap) {
    useconds = twind::ingest::kLongestNap;
    ++twind::ingest::shortened_naps;
  }
  const timespec length{useconds / 1'000'000, useconds % 1'000'000 * 1000L};
  return nanosleep(&length, nullptr);
}
