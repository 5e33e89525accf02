#include "ingest/payload/signal_reader.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

using Kind = JsonDocument::Kind;
using Node = JsonDocument::Node;

/// A node in words, for a reason.
std::string shown(const JsonDocument& document, Node node) {
  if (!document.is_container(node)) return in_quotes(document.text(node));
  return document.kind(node) == Kind::array ? "an array" : "an object";
}

/// Text is compared as text, and a number or boolean as a value: "1", 1 and true are one value.
bool equals(const JsonDocument& document, Node node, const Condition& condition) {
  if (condition.is_text())
    return !document.is_container(node) && document.text(node) == condition.text();
  return document.value(node) == Value{Value::Kind::number, condition.number()};
}

void add_elements(const JsonDocument& document, Node array, std::vector<Node>& nodes) {
  for (Node node = array + 1; node != document.after(array); node = document.after(node)) {
    nodes.push_back(node);
  }
}

}  // namespace

std::optional<Stamp> Decoding::read_stamp(Node node, const StampFormat& format) {
  if (!last.format || last.node != node || *last.format != format) {
    last = {&format, node, parse_stamp(document.text(node), format, arrival)};
  }
  return last.stamp;
}

bool Decoding::within_limits() {
  if (result.readings.size() < kMaxReadingsPerMessage && finder.work() <= kMaxSearchSteps) {
    return true;
  }
  result.refuse([] { return kTooLargeToRead; });
  return false;
}

SignalReader::SignalReader(std::uint32_t signal, Source source,
                           const std::optional<std::string>& id_field)
    : signal_(signal),
      source_(std::move(source)),
      id_field_(id_field),
      field_path_(source_.field),
      each_path_(source_.each),
      time_path_(source_.time.field),
      id_path_(id_field.value_or("")),
      field_has_id_(has_id(source_.field)) {
  for (const Condition& condition : source_.where) {
    tests_.push_back({FieldPath(condition.field), condition, has_id(condition.text())});
  }
  // The other tests may need the id to find their fields.
  std::ranges::stable_partition(tests_, &Test::gives_id);
}

std::optional<Node> SignalReader::Test::find(Decoding& decoding, Scope scope, KnownId id) const {
  if (gives_id) return look_up(decoding, scope, path, id);
  return decoding.finder.find(scope.element, path.steps(), id);
}

void SignalReader::read(Decoding& decoding, KnownId id) const {
  for_each_element(decoding, id, [this, &decoding](Scope scope, KnownId its_id) {
    read_element(decoding, scope, its_id);
  });
}

void SignalReader::for_each_element(Decoding& decoding, KnownId id, const Visit& visit) const {
  const JsonDocument& document = decoding.document;
  constexpr Node kRoot = JsonDocument::kRoot;
  if (!is_batch(document, decoding.finder)) return visit_message(decoding, kRoot, id, visit);
  for (Node message = kRoot + 1; message != document.after(kRoot) && decoding.within_limits();
       message = document.after(message)) {
    visit_message(decoding, message, id, visit);
  }
}

std::string SignalReader::survey(const JsonDocument& document) const {
  if (document.empty()) return "none";
  std::vector<Node> messages, elements;
  FieldFinder finder(document);
  if (is_batch(document, finder)) {
    add_elements(document, JsonDocument::kRoot, messages);
  } else {
    messages.push_back(JsonDocument::kRoot);
  }
  if (source_.each.empty())
    return list_fields(document, messages) + survey_where(document, messages);
  for (const Node message : messages) {
    finder.find_all(message, each_path_.steps(), {}, [&](Node array, KnownId /*id*/) {
      if (document.kind(array) == Kind::array) add_elements(document, array, elements);
    });
  }
  if (elements.empty()) {
    return fmt::format("{}, and nothing in {} for `each`", list_fields(document, messages),
                       in_quotes(source_.each));
  }
  return fmt::format("{} in {}{}", list_fields(document, elements), in_quotes(source_.each),
                     survey_where(document, elements));
}

std::string SignalReader::survey_where(const JsonDocument& document,
                                       std::span<const Node> elements) const {
  std::string text;
  for (const Test& test : tests_) {
    const auto spell = [](const auto& value) { return in_quotes(fmt::format("{}", value)); };
    text += fmt::format("; `where` wants {} to be {}, and finds {}",
                        in_quotes(test.condition.field), std::visit(spell, test.condition.equals),
                        list_values(document, elements, test.path));
  }
  return text;
}

std::span<const FieldPath::Step> SignalReader::first_steps() const {
  return (source_.each.empty() ? field_path_ : each_path_).steps();
}

bool SignalReader::starts_with_index() const {
  return !first_steps().empty() && first_steps().front().index;
}

/// A top-level array is a batch, unless the signal points into it, as "/1" does into [stamp,
/// value].
bool SignalReader::is_batch(const JsonDocument& document, FieldFinder& finder) const {
  constexpr Node kRoot = JsonDocument::kRoot;
  if (document.kind(kRoot) != Kind::array) return false;
  if (!starts_with_index() || document.size(kRoot) == 0) return true;
  // In [{"7": 41.5}] the step "7" is a key, and in [[stamp, value]] "1" picks from the inner array.
  return finder.find(kRoot + 1, first_steps().first(1), {}).has_value();
}

void SignalReader::visit_message(Decoding& decoding, Node message, KnownId id,
                                 const Visit& visit) const {
  const auto identify = [&](Scope scope, KnownId known) {
    const auto node = !known && id_field_ ? look_up(decoding, scope, id_path_, {}) : std::nullopt;
    visit(scope, node ? decoding.document.text(*node) : known);
  };
  if (source_.each.empty()) return identify({message, message}, id);
  const JsonDocument& document = decoding.document;
  decoding.finder.find_all(message, each_path_.steps(), id, [&](Node array, KnownId array_id) {
    if (document.kind(array) != Kind::array && document.kind(array) != Kind::null) {
      return decoding.result.refuse([&] {
        return fmt::format("{} holds {}, but `each` needs an array", in_quotes(source_.each),
                           shown(document, array));
      });
    }
    for (Node element = array + 1; element != document.after(array) && decoding.within_limits();
         element = document.after(element)) {
      identify({element, message}, array_id);
    }
  });
}

void SignalReader::read_element(Decoding& decoding, Scope scope, KnownId id) const {
  if (!decoding.document.is_container(scope.element)) {
    if (id || !field_has_id_) read_field(decoding, scope, scope.element, id);
    return;
  }
  decoding.finder.find_all(scope.element, field_path_.steps(), id, [&](Node field, KnownId its_id) {
    read_field(decoding, scope, field, its_id);
  });
}

void SignalReader::read_field(Decoding& decoding, Scope scope, Node field, KnownId id) const {
  if (!decoding.within_limits() || !passes(decoding, scope, id)) return;
  constexpr Node kNone = JsonDocument::kRoot;  // It is no message's field.
  const bool stamped = source_.time.kind == TimeSource::Kind::field;
  const Node stamp = stamped ? look_up(decoding, scope, time_path_, id).value_or(kNone) : kNone;
  if (field_has_id_ && stamp != kNone && stamp == field) return;  // "{id}" fits "timestamp" too
  Reading reading{.signal = signal_};
  if (set_id(decoding, id, reading) && (stamp == kNone || set_stamp(decoding, stamp, reading)) &&
      set_value(decoding, field, reading)) {
    decoding.result.readings.push_back(reading);
  }
}

/// Looks in the element, and then in the message round it.
std::optional<Node> SignalReader::look_up(Decoding& decoding, Scope scope, const FieldPath& path,
                                          KnownId id) {
  const auto inner = decoding.finder.find(scope.element, path.steps(), id);
  const bool given = inner && decoding.document.kind(*inner) != Kind::null;
  if (given || scope.element == scope.message) return inner;
  return decoding.finder.find(scope.message, path.steps(), id);
}

bool SignalReader::passes(Decoding& decoding, Scope scope, KnownId& id) const {
  return std::ranges::all_of(tests_, [&](const Test& test) {
    const auto node = test.find(decoding, scope, id);
    if (test.gives_id) {
      return node && match_id(test.condition.text(), decoding.document.text(*node), id);
    }
    const std::vector<std::string>& expected = test.condition.expected;
    const std::string_view text = node ? decoding.document.text(*node) : "";
    if (!expected.empty() && std::ranges::find(expected, text) == expected.end()) {
      decoding.result.refuse([&] {
        return fmt::format("{} holds {}, which is unknown; {}", in_quotes(test.condition.field),
                           in_quotes(text), suggest(text, expected));
      });
    }
    return node && equals(decoding.document, *node, test.condition);
  });
}

bool SignalReader::set_id(Decoding& decoding, KnownId id, Reading& reading) const {
  if (id ? valid_id(*id) : !id_field_) {
    reading.id = id.value_or("");
    return true;
  }
  decoding.result.refuse([&] {
    return id ? fmt::format("bad id {}: {}", in_quotes(*id), kIdHelp)
              : fmt::format("no id: the message lacks the field {}", in_quotes(*id_field_));
  });
  return false;
}

bool SignalReader::set_stamp(Decoding& decoding, Node stamp, Reading& reading) const {
  const JsonDocument& document = decoding.document;
  reading.stamp = decoding.read_stamp(stamp, source_.time.format);
  if (reading.stamp || document.value(stamp).kind == Value::Kind::missing) return true;
  decoding.result.refuse([&] {
    const bool unordered = source_.time.format.date_order == DateOrder::unknown;
    return fmt::format(
        "unreadable stamp: {} holds {}; {}", in_quotes(source_.time.field), shown(document, stamp),
        unordered && needs_date_order(document.text(stamp))
            ? "give `time` an `order`: whether the year, the day or the month comes first"
            : "send ISO 8601 or an epoch before 2150, or set time = false");
  });
  return false;
}

bool SignalReader::set_value(Decoding& decoding, Node field, Reading& reading) const {
  const JsonDocument& document = decoding.document;
  const Value value = source_.meaning_of(document.text(field), document.value(field));
  if (value.kind == Value::Kind::not_a_value) {
    decoding.result.refuse([&] {
      return fmt::format("{} holds {}, which is not {}",
                         field == JsonDocument::kRoot ? "the payload" : in_quotes(source_.field),
                         shown(document, field), source_.expected());
    });
    return false;
  }
  const double number = source_.value_of(value.number);
  if (value.kind == Value::Kind::number && !std::isnan(number)) reading.value = number;
  return true;
}

}  // namespace twind::ingest
