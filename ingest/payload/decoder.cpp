#include "ingest/payload/decoder.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "ingest/payload/field_path.hpp"
#include "ingest/payload/json_document.hpp"
#include "ingest/payload/metric_reader.hpp"
#include "ingest/payload/sieve.hpp"
#include "ingest/payload/signal_reader.hpp"
#include "ingest/topics/topic_tree.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

// This many signals on a topic are read more quickly one by one than through a sieve.
constexpr std::size_t kFewSignals = 4;

constexpr std::size_t kMostMetricsListed = 40;

std::optional<std::string> sparkplug_fault(const Source& source) {
  if (auto fault = sparkplug::pattern_fault(source.topic)) return fault;
  if (!source.each.empty() || !source.where.empty()) {
    return "a Sparkplug signal has no `each` or `where`; give the metric's name as its `field`";
  }
  if (source.field.find(kIdMark) != source.field.rfind(kIdMark)) {
    return fmt::format("{} has {{id}} twice; keep one", in_quotes(source.field));
  }
  return std::nullopt;
}

std::string list_metrics(std::vector<std::string> names, std::string_view wanted) {
  if (names.empty()) return "no metric that is known, as its birth has not been heard";
  if (names.size() > kMostMetricsListed) {
    return fmt::format("{} metrics; {}", names.size(), suggest(wanted, names));
  }
  for (std::string& name : names) name = in_quotes(name);
  return fmt::format("the metrics {}", fmt::join(names, ", "));
}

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
    const bool takes_id_field = id_field && !sparkplug::is_sparkplug(source.topic);
    if ((fleet || id_field) && !takes_id_field && !has_id(source)) {
      throw InputError(fmt::format(
          "nothing says which asset {} on {} belongs to; put {{id}} in its topic, field or where",
          in_quotes(source.field), in_quotes(source.topic)));
    }
  }
}

}  // namespace

std::optional<std::string> mapping_fault(const Source& source) {
  if (source.field.empty()) return "`field` is empty; name a key or a JSON Pointer";
  if (sparkplug::is_sparkplug(source.topic)) return sparkplug_fault(source);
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
  bool is_parsed = false;  ///< It is of the message at hand.
  Decoded result;
  bool has_unread = false;

  std::shared_ptr<sparkplug::Network> network;
  std::map<std::uint32_t, MetricReader> metric_readers;  ///< For each Sparkplug topic.
  std::string last_device;                               ///< The data topic that was read last.

  /// Notes that the message is on this topic.
  void enter(std::uint32_t topic) {
    if (result.topics.empty() || result.topics.back() != topic) result.topics.push_back(topic);
    if (result.outcome == Outcome::not_ours) result.outcome = Outcome::fine;
  }

  void read_text(const Message& message, std::uint32_t number, KnownId id, Decoding& decoding) {
    enter(number);
    if (!std::exchange(is_parsed, true)) {
      document.parse(message.payload, message.arrival);
      if (!document.error().empty()) result.refuse([&] { return document.error(); });
    }
    if (document.empty()) return;
    for (const auto& [each, sieve] : sieves[number]) sieve.read(decoding, id);
    if (!sieves[number].empty()) return;
    for (const std::uint32_t signal : topics[number].signals) readers[signal].read(decoding, id);
  }

  void read_metrics(const Message& message, std::uint32_t number) {
    const sparkplug::Update& update = network->read(message);
    const TopicPattern& pattern = topics[number].pattern;
    for (const sparkplug::Report& report : update.reports) {
      const auto match = pattern.match(report.topic);
      if (!match) continue;
      enter(number);
      last_device = report.topic;
      if (!update.error.empty()) return result.refuse([&] { return update.error; });
      metric_readers[number].read(report, update.kind, match->empty() ? std::nullopt : match,
                                  result);
      // A wildcard may also match devices of other kinds.
      result.is_complete = update.kind == sparkplug::Topic::Kind::birth &&
                           !has_wildcard(pattern.text()) &&
                           (!result.readings.empty() || match->empty());
    }
  }
};

Decoder::Decoder(std::vector<Source> sources, const std::optional<std::string>& id_field,
                 std::shared_ptr<sparkplug::Network> network)
    : work_(std::make_unique<Work>()) {
  work_->network = network ? std::move(network) : std::make_shared<sparkplug::Network>();
  check(sources, id_field);
  work_->has_unread = std::ranges::any_of(sources, &Source::is_unread);
  std::map<std::string, std::uint32_t> numbers;
  work_->readers.reserve(sources.size());
  for (std::uint32_t signal = 0; signal < sources.size(); ++signal) {
    const auto [entry, is_new] = numbers.try_emplace(sources[signal].topic, numbers.size());
    if (is_new) {
      SignalTopic& topic = work_->topics.emplace_back(SignalTopic{TopicPattern(entry->first)});
      if (sparkplug::is_sparkplug(entry->first)) {
        topic.nodes.emplace(sparkplug::node_pattern(entry->first));
      }
      work_->tree.add(topic.heard().text(), entry->second);
    }
    work_->topics[entry->second].signals.push_back(signal);
    work_->topic_of.push_back(entry->second);
    const Source& source =
        work_->readers.emplace_back(signal, std::move(sources[signal]), id_field).source();
    if (work_->topics[entry->second].nodes)
      work_->metric_readers[entry->second].add(signal, source);
  }
  for (const SignalTopic& topic : work_->topics) {
    std::map<std::string, Sieve>& sieves = work_->sieves.emplace_back();
    if (topic.signals.size() <= kFewSignals || topic.nodes) continue;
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
  const JsonDocument& document = work_->document;
  Decoded& result = work_->result;
  result.outcome = Outcome::not_ours;
  result.readings.clear();
  result.reason.clear();
  result.topics.clear();
  result.ended.clear();
  result.is_complete = work_->is_parsed = false;
  Decoding decoding{document, FieldFinder(document), message.arrival, result};
  for (const std::uint32_t number : work_->tree.candidates(message.topic)) {
    const SignalTopic& topic = work_->topics[number];
    const auto match = topic.heard().match(message.topic);
    if (!match) continue;
    topic.nodes
        ? work_->read_metrics(message, number)
        : work_->read_text(message, number, match->empty() ? std::nullopt : match, decoding);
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
  for (const SignalTopic& topic : topics()) all.push_back(topic.heard().filter());
  return without_covered(std::move(all));
}

std::span<const SignalTopic> Decoder::topics() const { return work_->topics; }

std::uint32_t Decoder::topic_of(std::uint32_t signal) const { return work_->topic_of[signal]; }

std::vector<std::uint32_t> Decoder::matching(std::string_view topic) const {
  std::vector<std::uint32_t> numbers;
  for (const std::uint32_t number : work_->tree.candidates(topic)) {
    if (topics()[number].heard().match(topic)) numbers.push_back(number);
  }
  return numbers;
}

std::string Decoder::last_fields(std::uint32_t signal) const {
  const SignalReader& reader = work_->readers[signal];
  if (!topics()[topic_of(signal)].nodes) return reader.survey(work_->document);
  return list_metrics(work_->network->names_at(work_->last_device), reader.source().field);
}

}  // namespace twind::ingest
