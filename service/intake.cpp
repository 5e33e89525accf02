#include "service/intake.hpp"

#include <utility>

#include <fmt/core.h>

#include "ingest/topic_pattern.hpp"
#include "sim_core/text.hpp"

namespace twind {

Intake::Intake(std::shared_ptr<const TwinSpec> spec)
    : spec_(std::move(spec)),
      decoder_(spec_->sources, spec_->id_field),
      absences_(spec_->sources.size()) {}

std::vector<std::string> Intake::filters(const Shard& shard, bool wildcards) const {
  if ((shard.is_whole() && wildcards) || discovers()) return decoder_.filters();
  std::vector<std::string> filters;
  for (const Asset& asset : spec_->assets) {
    if (!shard.owns(asset.id)) continue;
    for (const Source& source : spec_->sources) {
      std::string filter = fill_id(source.topic, asset.id);
      if (filters.empty() || filters.back() != filter) filters.push_back(std::move(filter));
    }
  }
  return filters;
}

bool Intake::listens(std::string_view topic) const {
  for (std::uint32_t i = 0; i < absences_.size(); ++i) {
    if (decoder_.listens(i, topic)) return true;
  }
  return false;
}

bool Intake::asks_for(std::string_view output, const Topics& topics) const {
  for (std::uint32_t i = 0; i < absences_.size(); ++i) {
    if (topics.is_published(spec_->sources[i].topic) && decoder_.listens(i, output)) return true;
  }
  return false;
}

void Intake::hint(const Decoded& decoded, const Message& message, Outlet& outlet) {
  note_absent_fields(decoded, message, outlet);
  note_absent_stamps(decoded, message, outlet);
}

void Intake::note_absent_fields(const Decoded& decoded, const Message& message, Outlet& outlet) {
  for (const Reading& reading : decoded.readings) absences_[reading.signal] = -1;
  for (std::uint32_t i = 0; i < absences_.size(); ++i) {
    std::int64_t& absences = absences_[i];
    if (spec_->blueprint->channels[i].optional && !decoded.readings.empty()) absences = -1;
    if (absences < 0 || !decoder_.listens(i, message.topic)) continue;
    if (++absences < kMessagesBeforeAHint) continue;
    absences = -1;
    outlet.warn(
        "absent",
        fmt::format("{}: {} messages on {} have had no {}field {} for the signal {}; the "
                    "last one has {}",
                    spec_->file, kMessagesBeforeAHint, in_quotes(message.topic),
                    spec_->sources[i].where.empty() ? "" : "matching ",
                    in_quotes(spec_->sources[i].field),
                    in_quotes(spec_->blueprint->channels[i].name), decoder_.last_fields(i)));
  }
}

void Intake::note_absent_stamps(const Decoded& decoded, const Message& message, Outlet& outlet) {
  for (const Reading& reading : decoded.readings) {
    const TimeSource& time = spec_->sources[reading.signal].time;
    const bool expected = time.named && time.kind == TimeSource::Kind::field;
    if (!expected || reading.stamp || !reading.value) continue;
    if (std::exchange(warned_of_stamps_, true)) return;
    outlet.warn("unstamped",
                fmt::format("{}: a message on {} has no stamp in {}, so its arrival time is used; "
                            "it has {}. Set `time` to the field with the stamp, or to false",
                            spec_->file, in_quotes(message.topic), in_quotes(time.field),
                            decoder_.last_fields(reading.signal)));
  }
}

}  // namespace twind
