#include "service/stamper.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace twind {

void Stamper::observe(std::span<const Reading> readings, const Arrival& arrival, Notices& news) {
  follow_host(readings, arrival);
  if (arrival.retained) return;
  // Only a message's newest stamp is near its arrival: the rest of a batch waited on the device.
  std::vector<Time> newest;
  for (const Reading& reading : readings) {
    if (!on_device_clock(reading)) continue;
    newest.resize(spec_->sources.size(), kDawn);
    Time& time = newest[clock_of(reading.signal)];
    time = std::max(time, reading.stamp->time);
  }
  for (std::size_t i = 0; i < newest.size(); ++i) {
    if (newest[i] == kDawn) continue;
    clocks_.resize(newest.size());
    const std::optional<Duration> jump = clocks_[i].observe(newest[i], arrival.time);
    if (!jump) continue;
    const std::string& name = spec_->blueprint->channels[i].name;
    news.push_back(
        {arrival.time, NoticeKind::clock, name,
         fmt::format("the device clock of {} jumped {} by {}; its offset is learned anew", name,
                     *jump > Duration() ? "forward" : "back", describe(std::chrono::abs(*jump)))});
  }
}

std::optional<Time> Stamper::stamp(const Reading& reading, const Arrival& arrival) {
  if (!reading.stamp) return std::nullopt;
  const Time written = reading.stamp->time;
  if (on_device_clock(reading)) {
    if (arrival.retained) return std::nullopt;
    return clocks_[clock_of(reading.signal)].place(written);
  }
  return written - frame_;
}

// When the host's clock is stepped, either it or the device was wrong before. The device keeps to
// the time before the step or to the time after it, whichever is nearer at its next message. From
// then on only a plain misfit changes that, or every late message would look like another step.
void Stamper::follow_host(std::span<const Reading> readings, const Arrival& arrival) {
  Time newest = kDawn;
  for (const Reading& reading : readings) {
    if (reading.stamp && !on_device_clock(reading)) newest = std::max(newest, reading.stamp->time);
  }
  if (newest == kDawn) return;
  const auto distance = [&](Duration frame) {
    return std::abs(to_seconds(newest - arrival.time) - to_seconds(frame));
  };
  const auto fits = [&](Duration frame) { return distance(frame) <= to_seconds(kMostAhead); };
  const bool stepped = arrival.skew != skew_;
  for (const Duration frame : {arrival.skew, Duration()}) {
    if (stepped ? distance(frame) < distance(frame_) : fits(frame) && !fits(frame_)) frame_ = frame;
  }
  if (!arrival.retained) skew_ = arrival.skew;
}

bool Stamper::on_device_clock(const Reading& reading) const {
  return reading.stamp &&
         (reading.stamp->plain || spec_->sources[reading.signal].time.device_clock);
}

// Signals that read one stamp share one clock, so that readings taken together stay together.
std::size_t Stamper::clock_of(std::uint32_t signal) const {
  const Source& own = spec_->sources[signal];
  const auto first = std::ranges::find_if(spec_->sources, [&](const Source& other) {
    return other.topic == own.topic && other.time.field == own.time.field;
  });
  return static_cast<std::size_t>(first - spec_->sources.begin());
}

}  // namespace twind
