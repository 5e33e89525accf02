#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "ingest/mqtt/link.hpp"
#include "tools/replay/schedule.hpp"

namespace twind::tools {

/// The wall clock, to the millisecond: when a replay starts.
Time replay_start();

/// Waits for as long as the broker is absent, which the link logs. False if `stop` was set first.
bool wait_for_broker(ingest::MqttLink& link, const std::atomic<bool>& stop);

/// Publishes at QoS 1, with `start` as now and the time from there running `speed` times faster.
/// While the broker is slow or absent it waits, and then catches up. Returns how many messages it
/// handed over, once all are acknowledged or `stop` is set. Throws if any were refused.
std::uint64_t publish_paced(const MessageStream& messages, ingest::MqttLink& link, Time start,
                            double speed, const std::atomic<bool>& stop);

/// Writes a recording at once, and returns how many messages it holds.
std::uint64_t write_recording(const MessageStream& messages, const std::string& path,
                              const std::atomic<bool>& stop);

}  // namespace twind::tools
