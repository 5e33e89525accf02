#include "tools/survey/records.hpp"

#include <algorithm>
#include <utility>

#include <absl/strings/str_replace.h>

#include "ingest/payload/json_document.hpp"
#include "ingest/payload/line_protocol.hpp"
#include "ingest/sparkplug/schema.hpp"
#include "tools/survey/names.hpp"
#include "tools/survey/survey.hpp"

namespace twind::survey {
namespace {

using ingest::JsonDocument;
using Kind = JsonDocument::Kind;
using Node = JsonDocument::Node;

constexpr std::size_t kMostIndexed = 16;  ///< Elements of an array that are fields of their own.
constexpr std::size_t kMostOuterLeaves = 8;

/// A key where that will do, and else the pointer.
std::string as_field(const std::string& pointer) {
  const bool is_key = pointer.size() > 1 && pointer.find_first_of("/~", 1) == std::string::npos;
  return is_key ? pointer.substr(1) : pointer;
}

class Flattener {
 public:
  explicit Flattener(const JsonDocument& document) : document_(document) {}

  std::vector<Record> flatten() {
    constexpr Node kRoot = JsonDocument::kRoot;
    if (!holds_containers(kRoot)) {
      add_message(kRoot, false);
      return std::move(records_);
    }
    for (Node node = kRoot + 1; has_more(kRoot, node); node = document_.after(node))
      add_message(node, true);
    return std::move(records_);
  }

 private:
  struct Path {
    std::string pointer{};
    std::string key = "value";
    std::string parent{};
    bool ends_in_index = false;
  };

  using Arrays = std::vector<std::pair<std::string, Node>>;

  bool has_more(Node parent, Node child) const {
    return child != document_.after(parent) && leaves_ < kMostLeaves;
  }

  bool holds_containers(Node node) const {
    return document_.kind(node) == Kind::array && document_.size(node) > 0 &&
           document_.is_container(node + 1);
  }

  void add_message(Node node, bool in_batch) {
    Record message{.is_one_of_many = in_batch};
    Arrays arrays;
    gather(node, {}, message, &arrays);
    std::vector<Leaf> outer;
    for (const Leaf& leaf : message.leaves) {
      if (outer.size() < kMostOuterLeaves && (stamp_rank(leaf.key) > 0 || id_rank(leaf.key) > 0))
        outer.emplace_back(leaf).is_outer = true;
    }
    records_.push_back(std::move(message));
    for (const auto& [each, array] : arrays) {
      for (Node child = array + 1; has_more(array, child); child = document_.after(child)) {
        Record element{.each = each, .is_one_of_many = true};
        gather(child, {}, element, nullptr);
        element.leaves.insert(element.leaves.end(), outer.begin(), outer.end());
        records_.push_back(std::move(element));
      }
    }
  }

  /// Arrays of objects are left in `arrays`, if there is one: `each` cannot be nested.
  void gather(Node node, const Path& path, Record& record, Arrays* arrays) {
    ++leaves_;
    if (path.pointer.size() > kLongestName) return;
    if (!document_.is_container(node)) {
      record.leaves.push_back(
          {.field = path.ends_in_index ? path.pointer : as_field(path.pointer),
           .key = path.key,
           .parent = path.parent,
           .text = std::string(document_.text(node).substr(0, kLongestName + 1)),
           .value = document_.value(node)});
      return;
    }
    if (arrays != nullptr && !path.pointer.empty() && holds_containers(node)) {
      arrays->emplace_back(path.pointer, node);
      return;
    }
    const bool is_array = document_.kind(node) == Kind::array;
    const std::string parent = path.pointer.empty() ? "" : path.key;
    std::size_t index = 0;
    for (Node child = node + 1; has_more(node, child); child = document_.after(child), ++index) {
      if (is_array && index == kMostIndexed) break;
      std::string key(document_.key(child).substr(0, kLongestName));
      std::string step = absl::StrReplaceAll(key, {{"~", "~0"}, {"/", "~1"}});
      if (is_array) {
        step = std::to_string(index);
        key = element_name(node, parent, index);
      }
      gather(child, {path.pointer + '/' + step, key, parent, is_array}, record, arrays);
    }
  }

  /// A nameless pair is taken for [stamp, value], if its first number is as large as an epoch.
  std::string element_name(Node array, const std::string& name, std::size_t index) const {
    constexpr double kLeastEpoch = 1e9;
    const ingest::Value first = document_.value(array + 1);
    const bool is_stamped =
        first.kind != ingest::Value::Kind::number || first.number >= kLeastEpoch;
    if (name.empty() && document_.size(array) == 2 && is_stamped)
      return index == 0 ? "time" : "value";
    return name + '_' + std::to_string(index);
  }

  const JsonDocument& document_;
  std::vector<Record> records_;
  std::size_t leaves_ = 0;
};

/// Leaves out what the specification has every node send about itself.
std::vector<Record> records_of_metrics(const ingest::sparkplug::Report& report) {
  std::vector<Record> records;
  for (const ingest::sparkplug::Observation& metric : report.metrics) {
    if (records.size() == kMostLeaves) break;
    const std::string name(metric.name);
    if (metric.is_historical || name == ingest::sparkplug::kSessionMetric ||
        name.starts_with("Node Control/") || name.starts_with("Device Control/") ||
        name.starts_with("Properties/"))
      continue;
    Record& record = records.emplace_back(Record{.is_metric = true});
    record.leaves.push_back({.field = name,
                             .key = name.substr(name.rfind('/') + 1),
                             .text = std::to_string(metric.value.number),
                             .value = metric.value});
    if (!metric.time) continue;
    record.leaves.push_back({.field = "timestamp",
                             .key = "timestamp",
                             .text = exact_seconds(metric.time->time_since_epoch()),
                             .is_outer = true});
  }
  return records;
}

}  // namespace

Contents RecordReader::read(const ingest::Message& message) {
  using ingest::sparkplug::Topic;
  if (ingest::sparkplug::is_sparkplug(message.topic)) {
    const ingest::sparkplug::Update& update = network_.read(message);
    const bool has_values = update.kind == Topic::Kind::birth || update.kind == Topic::Kind::data;
    if (!has_values || update.reports.empty()) return {message.topic};
    const ingest::sparkplug::Report& report = update.reports.front();
    return {std::string(report.topic), records_of_metrics(report)};
  }
  JsonDocument document;
  if (!document.parse(message.payload, message.arrival) || document.empty()) return {message.topic};
  std::vector<Record> records = Flattener(document).flatten();
  const std::set<std::string> tags = ingest::is_line_protocol(message.payload)
                                         ? ingest::line_protocol_tags(message.payload)
                                         : std::set<std::string>();
  for (Record& record : records) {
    const bool is_telegrafs = std::ranges::count(record.leaves, "fields", &Leaf::parent) > 0;
    for (Leaf& leaf : record.leaves)
      leaf.is_tag = is_telegrafs ? leaf.parent == "tags" : tags.contains(leaf.key);
  }
  return {message.topic, std::move(records)};
}

}  // namespace twind::survey
