#include "ingest/payload/decoder.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "ingest/payload/field_path.hpp"
#include "ingest/payload/json_document.hpp"
#include "ingest/payload/sieve.hpp"
#include "ingest/payload/signal_reader.hpp"
#include "ingest/topics/topic_tree.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

// This many signals on a topic are read more quickly one by one than through a sieve.
constexpr std::size_t kFewSignals = 4;

/// Whether the Source has {id} where an id can be used but not learned.
bool uses_id(const Source& source) {
  return has_id(source.time.field) ||
         std::ranges::any_of(source.where, [](const Condition& c) { return has_id(c.field); });
}

void check(const std::vector<Source>& sources, const std::optional<std::string>& id_field) {
  if (id_field) {
    if (id_field->empty() || has_id(*id_field)) {
      throw InputError(fmt::format(
          "the id field {} names no field; write one such as '/tags/asset'", in_quotes(*id_field)));
    }
    if (const auto fault = FieldPath::fault(*id_field)) throw InputError(*fault);
  }
  const bool fleet =
      std::ranges::any_of(sources, [](const Source& s) { return has_id(s) || uses_id(s); });
  for (const Source& source : sources) {
    if (const auto fault = mapping_fault(source)) throw InputError(*fault);
    if (fleet && !id_field && !has_id(source)) {
      throw InputError(fmt::format(
          "nothing says which asset {} on {} belongs to; put {{id}} in its topic, field or where",
          in_quotes(source.field), in_quotes(source.topic)));
    }
  }
}

}  // namespace

std::optional<std::string> mapping_fault(const Source& source) {
  if (source.field.empty()) return "`field` is empty; name a key or a JSON Pointer";
  if (source.time.kind == TimeSource::Kind::field && source.time.field.empty()) {
    return "`time` is empty; name a field, or write time = false for the arrival time";
  }
  for (const std::string* path : {&source.field, &source.each, &source.time.field}) {
    if (auto fault = FieldPath::fault(*path)) return fault;
  }
  for (const Condition& condition : source.where) {
    if (condition.field.empty()) return "`where` has an empty key; name a key or a JSON Pointer";
    if (auto fault = FieldPath::fault(condition.field)) return fault;
    if (const auto text = condition.text(); text.find(kIdMark) != text.rfind(kIdMark)) {
      return fmt::format("{} in `where` has {{id}} twice; keep one", in_quotes(text));
    }
  }
  return std::nullopt;
}

bool has_id(const Source& source) {
  return has_id(source.topic) || has_id(source.field) || has_id(source.each) ||
         std::ranges::any_of(source.where, [](const Condition& c) { return has_id(c.text()); });
}

struct Decoder::Work {
  std::vector<SignalReader> readers;  ///< For each signal, as is the next.
  std::vector<std::uint32_t> topic_of;
  std::vector<SignalTopic> topics;
  std::vector<std::map<std::string, Sieve>> sieves;  ///< For each topic, by `each`.
  TopicTree tree;
  JsonDocument document;
  Decoded result;
  bool has_unread = false;
};

Decoder::Decoder(std::vector<Source> sources, const std::optional<std::string>& id_field)
    : work_(std::make_unique<Work>()) {
  check(sources, id_field);
  work_->has_unread = std::ranges::any_of(sources, &Source::is_unread);
  std::map<std::string, std::uint32_t> numbers;
  work_->readers.reserve(sources.size());
  for (std::uint32_t signal = 0; signal < sources.size(); ++signal) {
    const auto [entry, is_new] = numbers.try_emplace(sources[signal].topic, numbers.size());
    if (is_new) {
      work_->topics.push_back({TopicPattern(entry->first)});
      work_->tree.add(entry->first, entry->second);
    }
    work_->topics[entry->second].signals.push_back(signal);
    work_->topic_of.push_back(entry->second);
    work_->readers.emplace_back(signal, std::move(sources[signal]), id_field);
  }
  for (const SignalTopic& topic : work_->topics) {
    std::map<std::string, Sieve>& sieves = work_->sieves.emplace_back();
    if (topic.signals.size() <= kFewSignals) continue;
    for (const std::uint32_t signal : topic.signals) {
      const SignalReader& reader = work_->readers[signal];
      sieves[reader.source().each].add(reader);
    }
  }
}

Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

const Decoded& Decoder::decode(const Message& message) {
  JsonDocument& document = work_->document;
  Decoded& result = work_->result;
  result.outcome = Outcome::not_ours;
  result.readings.clear();
  result.reason.clear();
  result.topics.clear();
  Decoding decoding{document, FieldFinder(document), message.arrival, result};
  for (const std::uint32_t number : work_->tree.candidates(message.topic)) {
    const SignalTopic& topic = work_->topics[number];
    const auto match = topic.pattern.match(message.topic);
    if (!match) continue;
    result.topics.push_back(number);
    if (result.outcome == Outcome::not_ours) {
      result.outcome = Outcome::fine;
      if (!document.parse(message.payload)) decoding.refuse([&] { return document.error(); });
    }
    if (document.empty()) continue;
    const KnownId id = match->empty() ? std::nullopt : match;
    for (const auto& [each, sieve] : work_->sieves[number]) sieve.read(decoding, id);
    if (!work_->sieves[number].empty()) continue;
    for (const std::uint32_t signal : topic.signals) work_->readers[signal].read(decoding, id);
  }
  if (work_->has_unread) {
    std::erase_if(result.readings, [&](const Reading& reading) {
      return work_->readers[reading.signal].source().is_unread;
    });
  }
  return result;
}

std::vector<std::string> Decoder::filters() const {
  std::vector<std::string> all;
  all.reserve(topics().size());
  for (const SignalTopic& topic : topics()) all.push_back(topic.pattern.filter());
  return without_covered(std::move(all));
}

std::span<const SignalTopic> Decoder::topics() const { return work_->topics; }

std::uint32_t Decoder::topic_of(std::uint32_t signal) const { return work_->topic_of[signal]; }

std::vector<std::uint32_t> Decoder::matching(std::string_view topic) const {
  std::vector<std::uint32_t> numbers;
  for (const std::uint32_t number : work_->tree.candidates(topic)) {
    if (topics()[number].pattern.match(topic)) numbers.push_back(number);
  }
  return numbers;
}

std::string Decoder::last_fields(std::uint32_t signal) const {
  return work_->readers[signal].survey(work_->document);
}

}  // namespace twind::ingest
