#include "service/fleet/subscription.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

Subscription::Subscription(std::shared_ptr<const TwinSpec> spec,
                           std::shared_ptr<ingest::sparkplug::Network> network)
    : spec_(std::move(spec)),
      decoder_(spec_->sources, spec_->id_field, std::move(network)),
      absences_(decoder_),
      bulletin_reader_(*spec_),
      common_bulletins_(*spec_) {}

std::vector<const ingest::TopicPattern*> Subscription::patterns() const {
  std::vector<const ingest::TopicPattern*> all;
  for (const ingest::SignalTopic& topic : decoder_.topics()) all.push_back(&topic.heard());
  for (const ingest::SignalTopic& topic : bulletin_reader_.topics()) all.push_back(&topic.heard());
  return all;
}

bool Subscription::listens(std::string_view topic) const {
  return !decoder_.matching(topic).empty() ||
         std::ranges::any_of(bulletin_reader_.topics(), [&](const ingest::SignalTopic& one) {
           return one.pattern.match(topic).has_value();
         });
}

std::vector<std::string> Subscription::filters(const Shard& shard, bool wildcards) const {
  std::vector<std::string> filters;
  if ((shard.is_whole() && wildcards) || discovers()) {
    filters = decoder_.filters();
    for (const ingest::SignalTopic& topic : bulletin_reader_.topics())
      filters.push_back(topic.heard().filter());
    return filters;
  }
  const std::vector<const ingest::TopicPattern*> all = patterns();
  for (const Asset& asset : spec_->assets) {
    if (!shard.owns(asset.id)) continue;
    for (const ingest::TopicPattern* pattern : all) {
      std::string filter = ingest::fill_id(pattern->text(), asset.id);
      if (filters.empty() || filters.back() != filter) filters.push_back(std::move(filter));
    }
  }
  return filters;
}

bool Subscription::asks_for(std::string_view output, const Topics& topics) const {
  return std::ranges::any_of(decoder_.matching(output), [&](std::uint32_t topic) {
    return topics.is_published(decoder_.topics()[topic].pattern.text());
  });
}

void Subscription::hint(const ingest::Decoded& decoded, const ingest::Message& message,
                        Publisher& publisher) {
  note_absent_fields(decoded, message, publisher);
  note_absent_stamps(decoded, message, publisher);
}

void Subscription::note_absent_fields(const ingest::Decoded& decoded,
                                      const ingest::Message& message, Publisher& publisher) {
  has_read_ = has_read_ || !decoded.readings.empty();
  std::vector<std::uint32_t> overdue = absences_.note(decoder_, decoded);
  if (has_read_) {
    std::erase_if(overdue, [&](std::uint32_t i) { return spec_->blueprint->channels[i].optional; });
  }
  if (overdue.size() > kMostAbsencesExplained) {
    publisher.warn("absent", fmt::format("{}: the messages on {} have had no reading of {} signals",
                                         spec_->file, in_quotes(message.topic), overdue.size()));
    overdue.resize(kMostAbsencesExplained);
  }
  for (const std::uint32_t i : overdue) {
    publisher.warn("absent",
                   fmt::format("{}: {} no {}field {} for the signal {}; {} has {}", spec_->file,
                               decoded.is_complete
                                   ? fmt::format("the birth on {} has", in_quotes(message.topic))
                                   : fmt::format("{} messages on {} have had", kMessagesBeforeAHint,
                                                 in_quotes(message.topic)),
                               spec_->sources[i].where.empty() ? "" : "matching ",
                               in_quotes(spec_->sources[i].field),
                               in_quotes(spec_->blueprint->channels[i].name),
                               spec_->sources[i].is_by_exception() ? "its sender" : "the last one",
                               decoder_.last_fields(i)));
  }
}

void Subscription::note_absent_stamps(const ingest::Decoded& decoded,
                                      const ingest::Message& message, Publisher& publisher) {
  for (const ingest::Reading& reading : decoded.readings) {
    const ingest::TimeSource& time = spec_->sources[reading.signal].time;
    const bool expected = time.named && time.kind == ingest::TimeSource::Kind::field;
    if (!expected || reading.stamp || !reading.value) continue;
    if (std::exchange(warned_of_stamps_, true)) return;
    publisher.warn(
        "unstamped",
        fmt::format("{}: a message on {} has no stamp in {}, so its arrival time is used; "
                    "it has {}. Set `time` to the field with the stamp, or to false",
                    spec_->file, in_quotes(message.topic), in_quotes(time.field),
                    decoder_.last_fields(reading.signal)));
  }
}

}  // namespace twind::service
