#include "ingest/sparkplug/catalogue.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace twind::ingest::sparkplug {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kBytesOfAnEntry = 192;

// A birth may stamp a value with its last change, long ago. It is still so at the birth.
constexpr std::uint64_t kOldestInABirth = 60'000;

/// Senders differ in how far they extend the sign, so only the type's own bits count.
double number_of(std::uint64_t bits, DataType type) {
  switch (type) {
    case DataType::int8:
      return static_cast<std::int8_t>(bits);
    case DataType::int16:
      return static_cast<std::int16_t>(bits);
    case DataType::int32:
      return static_cast<std::int32_t>(bits);
    case DataType::int64:
      return static_cast<double>(static_cast<std::int64_t>(bits));
    case DataType::uint8:
      return static_cast<std::uint8_t>(bits);
    case DataType::uint16:
      return static_cast<std::uint16_t>(bits);
    case DataType::uint32:
      return static_cast<std::uint32_t>(bits);
    default:
      return static_cast<double>(bits);
  }
}

Value value_of(const Metric& metric, DataType type) {
  if (metric.is_void || !std::isfinite(metric.real)) return {};
  if (metric.holds == Metric::Holds::text) return parse_value(metric.text);
  if (metric.holds == Metric::Holds::other) return {Value::Kind::not_a_value};
  const bool whole = metric.holds == Metric::Holds::whole;
  return {Value::Kind::number, whole ? number_of(metric.whole, type) : metric.real};
}

/// A stamp of 0 is a device's way to have none. One that is too late is left for admission to
/// refuse.
std::optional<Time> time_of(const Metric& metric, const Payload& payload, bool is_birth) {
  const std::uint64_t own = metric.timestamp.value_or(0), sent = payload.timestamp.value_or(0);
  const bool outdated = is_birth && !metric.is_historical && sent > own + kOldestInABirth;
  const std::uint64_t stamp = own == 0 || outdated ? sent : own;
  if (stamp == 0) return std::nullopt;
  constexpr auto kLatest = static_cast<std::uint64_t>(
      std::chrono::floor<milliseconds>(kLatestTime.time_since_epoch()).count());
  return Time(milliseconds(std::min(stamp, kLatest)));
}

}  // namespace

bool Catalogue::resolve(const Payload& payload, bool is_birth, Report& report) {
  std::vector<Observation>& found = report.metrics;
  std::optional<Catalogue> before;
  if (is_birth) before = std::exchange(*this, {});
  is_born_ = is_born_ || is_birth;
  bool understood = true;
  std::unordered_map<std::uint32_t, const Entry*> templates;  // By their places.
  for (std::uint32_t place = 0; place < payload.metrics.size(); ++place) {
    const Metric& metric = payload.metrics[place];
    if (metric.parent && !templates.contains(*metric.parent)) continue;
    Entry* entry = find(metric, metric.parent ? templates[*metric.parent] : nullptr, is_birth);
    if (entry == nullptr) {
      understood = understood && !metric.name.empty();
      continue;
    }
    if (metric.type != DataType::unknown) entry->type = metric.type;
    Observation seen{.name = entry->name,
                     .time = time_of(metric, payload, is_birth),
                     .is_historical = metric.is_historical,
                     .is_float32 = metric.holds == Metric::Holds::float32};
    if (metric.holds == Metric::Holds::members) {
      entry->is_template = true;
      templates[place] = entry;
    } else if (entry->is_template) {
      if (metric.is_void && found.size() < kMostMetrics) list(entry->name + '/', seen, found);
    } else if (metric.holds == Metric::Holds::whole && entry->type == DataType::unknown) {
      understood = understood && is_birth;  // Only its type tells whether it is negative.
    } else if (metric.holds != Metric::Holds::nothing || metric.is_void) {
      seen.value = value_of(metric, entry->type);
      if (!metric.is_void) seen.text = metric.text;
      found.push_back(seen);
    }
  }
  if (!before) return understood;
  for (const Entry& entry : before->entries_) {
    if (!by_name_.contains(entry.name)) report.gone.push_back(entry.name);
  }
  return understood;
}

Catalogue::Entry* Catalogue::find(const Metric& metric, const Entry* parent, bool is_birth) {
  if (metric.name.empty()) {
    const auto known = metric.alias ? by_alias_.find(*metric.alias) : by_alias_.end();
    return known == by_alias_.end() ? nullptr : known->second;
  }
  std::string member;
  if (parent != nullptr) member.append(parent->name).append("/").append(metric.name);
  const std::string_view name = parent == nullptr ? metric.name : member;
  auto known = by_name_.find(name);
  if (known == by_name_.end()) {
    if (name.size() > kLongestMetricName || bytes_ > kMostKnownBytes) return nullptr;
    Entry& entry = entries_.emplace_back(Entry{std::string(name)});
    known = by_name_.emplace(entry.name, &entry).first;
    bytes_ += kBytesOfAnEntry + name.size();
  }
  if (is_birth && metric.alias) by_alias_[*metric.alias] = known->second;
  return known->second;
}

void Catalogue::list(std::string_view start, const Observation& like,
                     std::vector<Observation>& found) const {
  for (auto at = by_name_.lower_bound(start); at != by_name_.end(); ++at) {
    if (!at->first.starts_with(start)) break;
    if (!at->second->is_template) found.emplace_back(like).name = at->first;
  }
}

void Catalogue::end_session() {
  by_alias_.clear();
  is_born_ = false;
}

}  // namespace twind::ingest::sparkplug
