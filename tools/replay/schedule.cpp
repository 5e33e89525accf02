#include "tools/replay/schedule.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"

namespace twind::tools {

Schedule::Schedule(MessageStream source, Faults faults)
    : source_(std::move(source)),
      faults_(std::move(faults)),
      drop_(faults_.stream("drop")),
      duplicate_(faults_.stream("duplicate")),
      original_{faults_.stream("jitter"), faults_.stream("late")},
      copy_{faults_.stream("jitter of copies"), faults_.stream("late copies")} {
  std::ranges::sort(faults_.outages, {}, &Outage::start);
}

std::optional<ingest::Message> Schedule::operator()() {
  while (under_way_.empty() || under_way_.begin()->first > source_time_) {
    if (source_time_ == kNever) return std::nullopt;
    std::optional<ingest::Message> message = source_();
    source_time_ = message ? message->arrival : kNever;
    if (message) admit(std::move(*message));
  }
  auto node = under_way_.extract(under_way_.begin());
  node.mapped().arrival = node.key();
  return std::move(node.mapped());
}

void Schedule::admit(ingest::Message message) {
  if (!first_) first_ = message.arrival;
  // Every draw is made for every message, so that no fault moves another's stream.
  const bool dropped = drop_.chance(faults_.drop);
  const bool doubled = duplicate_.chance(faults_.duplicate);
  const Time original_due = message.arrival + draw_delay(original_);
  const Time copy_due = message.arrival + draw_delay(copy_);
  const std::optional<Time> held_until = end_of_outage(message.arrival);
  if (dropped || (held_until && !faults_.backlog)) return;
  if (under_way_.size() >= kMostUnderWay) {
    throw InputError(fmt::format(
        "more than {} messages are held back at once; shorten --jitter, --late or --outage",
        kMostUnderWay));
  }
  if (doubled) under_way_.emplace(held_until.value_or(copy_due), message);
  under_way_.emplace(held_until.value_or(original_due), std::move(message));
}

Duration Schedule::draw_delay(Delays& delays) const {
  const double jitter = delays.jitter.uniform(0, to_seconds(faults_.jitter));
  const bool is_late = delays.late.chance(faults_.late_share);
  const double lateness = delays.late.uniform(0, to_seconds(faults_.late_by));
  return from_seconds(is_late ? jitter + lateness : jitter);
}

/// Outages that touch or overlap count as one.
std::optional<Time> Schedule::end_of_outage(Time time) const {
  Duration end = time - *first_;
  for (const Outage& outage : faults_.outages) {
    if (outage.start <= end) end = std::max(end, outage.start + outage.length);
  }
  return *first_ + end > time ? std::optional(*first_ + end) : std::nullopt;
}

}  // namespace twind::tools
