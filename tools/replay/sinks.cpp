#include "tools/replay/sinks.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "ingest/logs/recording.hpp"

namespace twind::tools {
namespace {

using Clock = std::chrono::steady_clock;

/// No wait goes longer than this without a look at the stop flag.
constexpr Duration kStopCheck = std::chrono::milliseconds(50);

template <typename Wait>
bool wait_unless_stopped(const std::atomic<bool>& stop, const Wait& wait) {
  while (!stop) {
    if (wait()) return true;
  }
  return false;
}

bool sleep_towards(Clock::time_point due) {
  std::this_thread::sleep_until(std::min(due, Clock::now() + kStopCheck));
  return Clock::now() >= due;
}

}  // namespace

Time replay_start() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

bool wait_for_broker(ingest::MqttLink& link, const std::atomic<bool>& stop) {
  return wait_unless_stopped(stop, [&] { return link.wait_until_up(kStopCheck); });
}

std::uint64_t publish_paced(const MessageStream& messages, ingest::MqttLink& link, Time start,
                            double speed, const std::atomic<bool>& stop) {
  const Clock::time_point began = Clock::now();
  const std::uint64_t dropped_before = link.dropped();
  std::uint64_t count = 0;
  while (std::optional<ingest::Message> message = messages()) {
    const auto due = began + from_seconds(to_seconds(message->arrival - start) / speed);
    // The link lets a retained message replace an unsent one, so those wait for an empty outbox.
    const auto ready = [&] {
      return sleep_towards(due) &&
             (message->retained ? link.flush(kStopCheck) : link.wait_for_room(kStopCheck));
    };
    if (!wait_unless_stopped(stop, ready)) break;
    message->qos = 1;
    link.publish(std::move(*message));
    ++count;
  }
  wait_unless_stopped(stop, [&] { return link.flush(kStopCheck); });
  if (const std::uint64_t refused = link.dropped() - dropped_before; refused > 0) {
    throw std::runtime_error(fmt::format(
        "{} of {} messages were refused; check their topics and the broker's access rules", refused,
        count));
  }
  return count;
}

std::uint64_t write_recording(const MessageStream& messages, const std::string& path,
                              const std::atomic<bool>& stop) {
  ingest::RecordingWriter writer(path);
  std::uint64_t count = 0;
  for (auto message = messages(); message && !stop; message = messages(), ++count) {
    writer.write(*message);
  }
  writer.finish();
  return count;
}

}  // namespace twind::tools
