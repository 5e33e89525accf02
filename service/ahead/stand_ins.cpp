#include "service/ahead/stand_ins.hpp"

#include <algorithm>

#include "service/ahead/ahead.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::service {

StandIns::StandIns(const TwinSpec& spec) : spec_(&spec) {
  for (std::size_t i = 0; i < aheads_of(spec).size(); ++i) {
    if (aheads_of(spec)[i].stands_in) unheard_.push_back(i);
  }
}

std::vector<ingest::Reading> StandIns::complete(std::span<const ingest::Reading> readings,
                                                Time arrival, const Bulletins& bulletins) {
  std::erase_if(unheard_, [&](std::size_t i) {
    return std::ranges::any_of(readings, [&](const ingest::Reading& reading) {
      return reading.signal == aheads_of(*spec_)[i].channel && reading.value;
    });
  });
  if (unheard_.empty()) return {};
  std::vector<ingest::Reading> all;
  const ingest::Reading* served = nullptr;
  for (const ingest::Reading& reading : readings) {
    all.push_back(reading);
    if (!reading.value || (served != nullptr && served->stamp == reading.stamp)) continue;
    served = &reading;
    const bool is_dated =
        reading.stamp && !reading.stamp->plain && !spec_->sources[reading.signal].time.device_clock;
    const Time time = is_dated ? reading.stamp->time : arrival;
    for (const std::size_t i : unheard_) {
      const Ahead& ahead = aheads_of(*spec_)[i];
      const bool interpolated = spec_->blueprint->channels[ahead.channel].interpolated;
      std::optional<double> value = ahead.timetable.at(time, interpolated);
      if (ahead.kind == Ahead::Kind::topic) {
        const Series& told = bulletins.of(i).latest;
        if (!told.empty() && time <= end_of(told, interpolated))
          value = value_at(told, time, interpolated);
      }
      if (value)
        all.push_back({reading.id, ahead.channel, is_dated ? reading.stamp : std::nullopt, value});
    }
  }
  return all;
}

void StandIns::serialise(Archive& archive) {
  for (std::size_t i = 0; i < aheads_of(*spec_).size(); ++i) {
    bool heard = aheads_of(*spec_)[i].stands_in && std::ranges::count(unheard_, i) == 0;
    archive.serialise(stored_name(*spec_->blueprint, aheads_of(*spec_)[i].channel), heard);
    if (heard) std::erase(unheard_, i);
  }
}

}  // namespace twind::service
