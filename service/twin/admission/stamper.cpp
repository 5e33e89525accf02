#include "service/twin/admission/stamper.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "sim_core/base/archive.hpp"

namespace twind::service {

void Stamper::observe(std::span<const ingest::Reading> readings, const Arrival& arrival,
                      Notices& news) {
  follow_host(readings, arrival);
  if (arrival.retained || arrival.queued > Duration()) return;
  // Only a message's newest stamp is near its arrival: the rest of a batch waited on the device.
  std::map<std::size_t, Time> newest;
  for (const ingest::Reading& reading : readings) {
    if (!on_device_clock(reading)) continue;
    make_clocks();
    Time& time = newest.try_emplace(clock_of(reading.signal), kDawn).first->second;
    time = std::max(time, reading.stamp->time);
  }
  for (const auto& [i, stamp] : newest) {
    const std::optional<Duration> offset = clocks_[i].offset();
    const std::optional<Duration> jump = clocks_[i].observe(stamp, arrival.time);
    if (clocks_[i].offset() != offset) ++lessons_;
    if (!jump) continue;
    const std::string& name = spec_->blueprint->channels[i].name;
    news.push_back(
        {arrival.time, NoticeKind::clock, name,
         fmt::format("the device clock of {} jumped {} by {}; its offset is learned anew", name,
                     *jump > Duration() ? "forward" : "back", describe(std::chrono::abs(*jump)))});
  }
}

std::optional<Time> Stamper::stamp(const ingest::Reading& reading, const Arrival& arrival) {
  if (!reading.stamp) return std::nullopt;
  const Time written = reading.stamp->time;
  if (!on_device_clock(reading)) return written - frame_;
  if (arrival.retained || clocks_.empty()) return std::nullopt;
  const ingest::DeviceClock& clock = clocks_[clock_of(reading.signal)];
  if (!clock.offset()) return std::nullopt;
  const Time placed = clock.place(written);
  // If the device restarted while we were away, its old offset puts the stamp somewhere else.
  const bool meanwhile = placed >= arrival.time - arrival.queued - kLongestUnread &&
                         placed <= arrival.time + arrival.most_ahead;
  return meanwhile || arrival.queued == Duration() ? std::optional(placed) : std::nullopt;
}

// When the host's clock is stepped, either it or the device was wrong before. The device keeps to
// the time before the step or to the time after it, whichever is nearer at its next message. From
// then on only a plain misfit changes that, or every late message would look like another step.
void Stamper::follow_host(std::span<const ingest::Reading> readings, const Arrival& arrival) {
  Time newest = kDawn;
  for (const ingest::Reading& reading : readings) {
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

bool Stamper::on_device_clock(const ingest::Reading& reading) const {
  return reading.stamp &&
         (reading.stamp->plain || spec_->sources[reading.signal].time.device_clock);
}

// Signals that read one stamp share one clock, so that readings taken together stay together.
void Stamper::make_clocks() {
  if (!clocks_.empty()) return;
  clocks_.resize(spec_->sources.size());
  std::map<std::pair<std::string, decltype(ingest::Source().time.field)>, std::uint32_t> first;
  for (const ingest::Source& source : spec_->sources) {
    const auto signal = static_cast<std::uint32_t>(clock_of_.size());
    clock_of_.push_back(first.try_emplace({source.topic, source.time.field}, signal).first->second);
  }
}

void Stamper::recall(const Sample& sample) {
  if (!clocks_.empty()) clocks_[clock_of(sample.signal)].recall(sample.time);
}

// A clock is kept with the names of all its signals, and stays while any of them does.
void Stamper::serialise(Archive& archive) {
  archive.serialise("frame", frame_);
  archive.serialise("skew", skew_);
  using Named = std::pair<Record::Words, ingest::DeviceClock>;
  std::vector<Named> named(clocks_.size());
  for (std::uint32_t i = 0; i < clocks_.size(); ++i) {
    named[i].second = clocks_[i];
    named[clock_of(i)].first.push_back(stored_name(*spec_->blueprint, i));
  }
  std::erase_if(named, [](const Named& clock) { return !clock.second.offset(); });
  archive.list("clocks", named, [](Archive& one, Named& clock) {
    one.serialise("signals", clock.first);
    clock.second.serialise(one);
  });
  if (!archive.reading() || named.empty()) return;
  std::map<std::string_view, const ingest::DeviceClock*> clock_named;
  for (const auto& [signals, clock] : named) {
    for (const std::string& signal : signals) clock_named[signal] = &clock;
  }
  make_clocks();
  for (std::uint32_t i = 0; i < clocks_.size(); ++i) {
    const auto known = clock_named.find(stored_name(*spec_->blueprint, i));
    if (known != clock_named.end()) clocks_[clock_of(i)] = *known->second;
  }
}

}  // namespace twind::service
