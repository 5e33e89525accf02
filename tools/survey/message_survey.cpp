#include "tools/survey/message_survey.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "ingest/topics/topic_pattern.hpp"
#include "tools/survey/labels.hpp"
#include "tools/survey/names.hpp"
#include "tools/survey/stamps.hpp"
#include "tools/survey/topic_ids.hpp"

namespace twind::survey {
namespace {

constexpr std::size_t kFieldsOfShape = 8;
constexpr std::size_t kMostTags = 32;
constexpr std::size_t kFewestToDoubtAnId = 3;

using Owners = std::map<std::string, Owner>;

/// What one look at the messages has shown about how to read them in the next.
struct Hints {
  bool trusts_id = true;
  std::set<std::pair<std::string, std::string>> series_tags{};  ///< Measurement, and tag's field.
};

bool may_be_reading(const Record& record, const Labels& labels, std::size_t leaf) {
  const Leaf& own = record.leaves[leaf];
  return labels.leaves_free(record, leaf) && !holds_time(own);
}

TopicShape shape_of(const Contents& contents) {
  TopicShape shape;
  for (const Record& record : contents.records) {
    const Labels labels = find_labels(record, false);
    shape.has_id_field = shape.has_id_field || labels.id;
    // Telegraf ends a topic with the measurement.
    if (labels.tag && contents.topic.ends_with('/' + record.leaves[*labels.tag].text))
      shape.names_signal = true;
    for (std::size_t i = 0; i < record.leaves.size() && shape.fields.size() < kFieldsOfShape; ++i) {
      const Leaf& leaf = record.leaves[i];
      if (leaf.value.kind != ingest::Value::Kind::number || !may_be_reading(record, labels, i) ||
          std::ranges::count(shape.fields, leaf.field) > 0)
        continue;
      shape.fields.push_back(leaf.field);
      if (!labels.value && leaf.parent.empty() && folded(leaf.key) == "value")
        shape.names_signal = true;
    }
  }
  return shape;
}

void add_record(Survey& survey, const ingest::Message& message, const Record& record,
                const Owner& by_topic, const Hints& hints) {
  const Labels labels = find_labels(record, hints.trusts_id);
  std::optional<Owner> owner = owner_of(record, labels, by_topic);
  if (!owner) return;
  std::vector<const Leaf*> tags;
  for (const Leaf& leaf : record.leaves) {
    if (!leaf.is_tag || tags.size() == kMostTags) continue;
    tags.push_back(&leaf);
    if (hints.series_tags.contains({owner->address.tag, leaf.field}))
      owner->address.series[leaf.field] = leaf.text;
  }
  std::map<std::string_view, std::string_view> texts;
  for (const Leaf& leaf : record.leaves) texts.emplace(leaf.field, leaf.text);
  for (std::size_t i = 0; i < record.leaves.size(); ++i) {
    const Leaf& leaf = record.leaves[i];
    if (!may_be_reading(record, labels, i)) continue;
    Signal* signal = signal_of(survey, *owner, record, labels, i);
    if (signal == nullptr || !signal->add(owner->asset, leaf.text, leaf.value)) continue;
    for (const Leaf* tag : tags) {
      if (signal->first_tags.try_emplace(tag->field, tag->text).first->second != tag->text)
        signal->varying_tags.insert(tag->field);
    }
    if (signal->sightings.empty()) signal->timing.field = stamp_field_for(record, leaf);
    if (signal->sightings.size() == kMostTimes) continue;
    const std::string_view stamp = signal->timing.field.empty() ? "" : texts[signal->timing.field];
    signal->sightings.push_back({message.arrival, std::string(stamp), message.retained});
  }
}

Survey survey_with(const std::vector<ingest::Message>& messages, const Owners& owners,
                   const Hints& hints) {
  Survey survey;
  RecordReader reader;
  for (const ingest::Message& message : messages) {
    const Contents contents = reader.read(message);
    const auto owner = owners.find(contents.topic);
    if (owner == owners.end()) continue;
    for (const Record& record : contents.records)
      add_record(survey, message, record, owner->second, hints);
  }
  survey.finish();
  return survey;
}

/// Whether its `id` was new in every message, as the id of a message is.
bool has_fleeting_id(const Signal& signal) {
  return folded(signal.address.id_field) == "id" && signal.numbers >= kFewestToDoubtAnId &&
         signal.assets.size() == std::min(signal.numbers, kMostAssets) &&
         signal.behaviour.count == 1;
}

}  // namespace

std::vector<std::string> MessageSample::filters() const {
  const bool needs_births = ingest::sparkplug::is_sparkplug(asked_);
  return {ingest::TopicPattern(needs_births ? ingest::sparkplug::node_pattern(asked_) : asked_)
              .filter()};
}

bool MessageSample::add(ingest::Message message) {
  if (is_full()) return false;
  const std::string& topic = message.topic;
  const bool is_ours = topic.starts_with("twind/") && !asked_.starts_with("twind/");
  const bool can_be_named = !topic.empty() && topic.size() <= kLongestName &&
                            ingest::is_mqtt_string(topic) && !ingest::has_wildcard(topic) &&
                            !ingest::has_id(topic);
  if (is_ours || !can_be_named) return true;
  bytes_ += ingest::bytes_of(message);
  messages_.push_back(std::move(message));
  return !is_full();
}

Survey MessageSample::survey() const {
  std::map<std::string, TopicShape> shapes;
  bool has_more_topics = false;
  const ingest::TopicPattern asked(asked_);
  RecordReader reader;
  for (const ingest::Message& message : messages_) {
    const Contents contents = reader.read(message);
    if (contents.records.empty() || !asked.match(contents.topic)) continue;
    if (shapes.size() == kMostTopics && !shapes.contains(contents.topic)) {
      has_more_topics = true;
    } else if (TopicShape& shape = shapes[contents.topic]; shape.fields.empty()) {
      shape = shape_of(contents);
    }
  }
  const Owners owners = place_ids(shapes, asked_);
  Survey survey = survey_with(messages_, owners, {});
  Hints hints{.trusts_id = std::ranges::none_of(survey.signals, has_fleeting_id)};
  for (const Signal& signal : survey.signals) {
    for (const std::string& tag : signal.varying_tags)
      hints.series_tags.emplace(signal.address.tag, tag);
  }
  if (!hints.trusts_id || !hints.series_tags.empty())
    survey = survey_with(messages_, owners, hints);
  for (Signal& signal : survey.signals) {
    judge_stamps(signal);
    // A metric's stamp has its place, so only a clock of its own needs a `time`.
    if (!ingest::sparkplug::is_sparkplug(signal.address.topic)) continue;
    signal.timing = signal.timing.device_clock ? Timing{.kind = Timing::Kind::field,
                                                        .device_clock = true,
                                                        .remark = signal.timing.remark}
                                               : Timing{};
  }
  if (has_more_topics)
    survey.warnings.push_back(fmt::format("only the first {} topics were looked at", kMostTopics));
  survey.source = fmt::format("{}{} message{}", is_full() ? "the first " : "", messages_.size(),
                              messages_.size() == 1 ? "" : "s");
  return survey;
}

}  // namespace twind::survey
