#include "sim_core/line/line_state.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/archive.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/base/time_slice.hpp"

namespace twind::line {
namespace {

/// The news, if it is any, that a machine is about to be put in this mode.
void tell_of_mode(const Floor& floor, std::uint32_t machine, Mode mode, Notices& notices) {
  const Floor::Station& station = floor.stations()[machine];
  if ((mode == Mode::failed) == (station.mode == Mode::failed)) return;
  const std::string& name = floor.layout().machines[machine].name;
  if (mode == Mode::failed) {
    notices.push_back({floor.now(), NoticeKind::failed, name, name + " has failed"});
    return;
  }
  std::string message =
      name + (mode == Mode::off ? " is off, and no longer failed" : " runs again");
  // A failure from before the line was last empty began at a time that is not kept.
  if (station.mode_since > floor.start()) {
    message += " after " + describe(floor.now() - station.mode_since);
  }
  notices.push_back({floor.now(), NoticeKind::repaired, name, std::move(message)});
}

}  // namespace

LineState::LineState(const LineBlueprint& blueprint, std::uint64_t seed, std::vector<Sample> own)
    : blueprint_(&blueprint),
      seed_(seed),
      own_(std::move(own)),
      floor_(blueprint.layout(), seed, {}) {}

void LineState::advance(Time until, Notices& notices) {
  if (!started_) return;
  floor_.run(until, [&] {
    TimeSlice::interruption_point(kOperationsOfASmallStep);
    if (floor_.overflowed() && !std::exchange(told_of_overflow_, true)) {
      const Store& queue = floor_.layout().stores[*floor_.overflowed()];
      notices.push_back({floor_.now(), NoticeKind::model, queue.name, overflow_message(queue)});
    }
    return true;
  });
}

Verdict LineState::take(const Sample& sample, Notices& notices) {
  const auto& [kind, index, name] = blueprint_->handle(sample);
  if (!started_ || kind == Handle::Kind::launch || kind == Handle::Kind::reset)
    restart(sample.time);
  floor_.arrive_at(sample.time);
  if (kind == Handle::Kind::reset) {
    notices.push_back(
        {sample.time, NoticeKind::reset, "line", "the line is empty again, as asked"});
  }
  if (kind == Handle::Kind::mode) {
    tell_of_mode(floor_, index, static_cast<Mode>(static_cast<int>(sample.value)), notices);
  }
  if (sample.kind != SampleKind::sensor) {
    blueprint_->apply(sample, floor_);
    return {};
  }
  if (sample.value < 0 || (kind == Handle::Kind::length && sample.value > kMostQueued)) {
    return {.refused = true};
  }
  sensors_[sample.signal].read = true;
  if (kind == Handle::Kind::count) follow_counter(sample, index);
  if (kind == Handle::Kind::length) {
    floor_.correct_length(index, static_cast<std::size_t>(std::llround(sample.value)));
  }
  return {};
}

double LineState::setting(std::uint32_t signal) const {
  const Handle& handle = blueprint_->settings()[signal];
  return started_ ? handle.value_on(floor_) : handle.value_on(declared({}));
}

Floor LineState::declared(Time time) const {
  Floor floor(blueprint_->layout(), seed_, time);
  for (const Sample& setting : own_) blueprint_->apply(setting, floor);
  return floor;
}

// The line is empty again, but a machine that is known to be down stays so.
void LineState::restart(Time time) {
  Floor fresh = declared(time);
  for (std::uint32_t m = 0; m < fresh.stations().size(); ++m) {
    fresh.set_mode(m, floor_.stations()[m].mode);
  }
  floor_ = std::move(fresh);
  sensors_.resize(blueprint_->channels.size());
  for (Sensor& sensor : sensors_) {
    sensor.counter.restart(time);
    sensor.read = false;
  }
  started_ = true;
  told_of_overflow_ = false;
}

void LineState::follow_counter(const Sample& sample, std::uint32_t machine) {
  const Floor::Station& station = floor_.stations()[machine];
  const auto count = sensors_[sample.signal].counter.take(
      {std::round(sample.value), station.count, sample.time}, station.cycle.mean());
  if (count) floor_.correct_count(machine, *count);
}

// One course has no spread to show. A forecast has.
void LineState::report(Report& report) const {
  report.started = started_;
  report.values.clear();
  for (const Gauge& gauge : blueprint_->gauges()) report.values.push_back(gauge.read(floor_));
  report.sd.assign(report.values.size(), kNoValue);
  report.signals.assign(blueprint_->channels.size(), {});
  report.assumed.clear();
  for (std::uint32_t i = 0; i < sensors_.size(); ++i) {
    const Channel& channel = blueprint_->channels[i];
    const bool level = blueprint_->handle({{}, channel.kind, i}).kind == Handle::Kind::length;
    if (level && !sensors_[i].read) report.assumed.push_back(channel.quantity);
  }
}

// A line that has not started saves its floor only to tell later what has been edited.
void LineState::serialise(Archive& archive) {
  Time time = started_ ? floor_.now() : kDawn;
  archive.serialise("time", time);
  started_ = time != kDawn;
  const Floor fresh = declared(started_ ? time : Time());
  if (archive.reading() || !started_) floor_ = fresh;
  floor_.serialise(archive, fresh);
  if (!started_) return;
  archive.serialise("told_of_overflow", told_of_overflow_);
  sensors_.resize(blueprint_->channels.size());
  archive.group("counters", [&](Archive& all) {
    for (std::size_t i = 0; i < sensors_.size(); ++i) {
      if (blueprint_->channels[i].kind != SampleKind::sensor) continue;
      all.group(stored_name(*blueprint_, i), [&, &sensor = sensors_[i]](Archive& one) {
        sensor.counter.serialise(one);
        sensor.read = sensor.read || one.reading();
        one.serialise("read", sensor.read);
      });
    }
  });
}

std::string overflow_message(const Store& queue) {
  return fmt::format(
      "{} has reached the limit of {} parts, and counts as full; the line is overloaded",
      in_quotes(queue.name), kMostQueued);
}

}  // namespace twind::line
