#include "ingest/decoder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "ingest/field_path.hpp"
#include "ingest/json_document.hpp"
#include "ingest/signal_reader.hpp"
#include "ingest/topic_pattern.hpp"
#include "sim_core/input_error.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

/// The signals that share a topic pattern.
struct Listener {
  TopicPattern pattern;
  std::vector<SignalReader> readers{};
};

std::string_view text_of(const Condition& condition) {
  const auto* text = std::get_if<std::string>(&condition.equals);
  return text ? std::string_view(*text) : std::string_view();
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
    if (const auto text = text_of(condition); text.find(kIdMark) != text.rfind(kIdMark)) {
      return fmt::format("{} in `where` has {{id}} twice; keep one", in_quotes(text));
    }
  }
  return std::nullopt;
}

bool has_id(const Source& source) {
  return has_id(source.topic) || has_id(source.field) || has_id(source.each) ||
         std::ranges::any_of(source.where, [](const Condition& c) { return has_id(text_of(c)); });
}

struct Decoder::Work {
  std::vector<Listener> listeners;
  JsonDocument document;
  Decoded result;
};

Decoder::Decoder(std::vector<Source> sources, const std::optional<std::string>& id_field)
    : work_(std::make_unique<Work>()) {
  check(sources, id_field);
  std::vector<Listener>& listeners = work_->listeners;
  for (std::uint32_t signal = 0; signal < sources.size(); ++signal) {
    const std::string& topic = sources[signal].topic;
    auto listener = std::ranges::find_if(
        listeners, [&topic](const Listener& known) { return known.pattern.text() == topic; });
    if (listener == listeners.end()) listener = listeners.insert(listener, {TopicPattern(topic)});
    listener->readers.emplace_back(signal, std::move(sources[signal]), id_field);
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
  Decoding decoding{document, FieldFinder(document), message.arrival, result};
  for (const Listener& listener : work_->listeners) {
    const auto id = listener.pattern.match(message.topic);
    if (!id) continue;
    if (result.outcome == Outcome::not_ours) {
      result.outcome = Outcome::fine;
      if (!document.parse(message.payload)) {
        decoding.refuse([&document] { return document.error(); });
        break;
      }
    }
    for (const SignalReader& reader : listener.readers) {
      reader.read(decoding, id->empty() ? std::nullopt : id);
    }
  }
  return result;
}

std::vector<std::string> Decoder::filters() const {
  std::vector<std::string> all;
  all.reserve(work_->listeners.size());
  for (const Listener& listener : work_->listeners) all.push_back(listener.pattern.filter());
  return without_covered(std::move(all));
}

bool Decoder::listens(std::uint32_t signal, std::string_view topic) const {
  return std::ranges::any_of(work_->listeners, [&](const Listener& listener) {
    return std::ranges::count(listener.readers, signal, &SignalReader::signal) > 0 &&
           listener.pattern.match(topic);
  });
}

std::string Decoder::last_fields(std::uint32_t signal) const {
  for (const Listener& listener : work_->listeners) {
    const auto reader = std::ranges::find(listener.readers, signal, &SignalReader::signal);
    if (reader != listener.readers.end()) return reader->survey(work_->document);
  }
  return "none";
}

}  // namespace twind
