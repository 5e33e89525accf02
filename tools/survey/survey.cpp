#include "tools/survey/survey.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "ingest/payload/field_path.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/text.hpp"

namespace twind::survey {
namespace {

/// TOML holds only UTF-8, and a twin file has no way to escape {id}.
bool can_spell(const Address& address) {
  const auto is_path = [](const std::string& path) {
    return path.size() <= kLongestName && is_utf8(path) && !ingest::has_id(path) &&
           !ingest::FieldPath::fault(path);
  };
  const auto is_entry = [&](const std::string& path, const std::string& text) {
    return is_path(path) && text.size() <= kLongestName && is_utf8(text);
  };
  for (const auto& [path, text] : address.series) {
    if (!is_entry(path, text) || text.empty() || ingest::has_id(text)) return false;
  }
  return is_path(address.each) && is_path(address.field) && is_path(address.id_field) &&
         is_entry(address.tag_field, address.tag);
}

}  // namespace

bool Address::has_id_mark() const { return ingest::has_id(topic) || ingest::has_id(tag); }

void Behaviour::add(double value) {
  if (count > 0) {
    const double step = value - last;
    if (count == 1) first_step = step;
    steps_evenly = steps_evenly && std::abs(step - first_step) <= 1e-6 * std::abs(step);
    squared_steps += step * step;
  }
  const double deviation = value - mean;
  mean += deviation / static_cast<double>(++count);
  squares += deviation * (value - mean);
  least = std::min(least, value);
  most = std::max(most, value);
  last = value;
  if (levels.size() < 3) levels.insert(value);
}

bool Signal::add(const std::string& asset, std::string_view text, ingest::Value value) {
  if (value.kind == ingest::Value::Kind::not_a_value) ++words;
  if (value.kind != ingest::Value::Kind::number) return false;
  if (numbers++ == 0) first_asset = asset;
  if (assets.size() < kMostAssets) assets.insert(asset);
  is_switch = is_switch && text.find_first_of("0123456789") == std::string_view::npos;
  if (asset != first_asset) return false;
  behaviour.add(value.number);
  return true;
}

void Signal::set_pace(std::vector<Time> times) {
  std::ranges::sort(times);
  std::vector<Duration> gaps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (times[i] != times[i - 1]) gaps.push_back(times[i] - times[i - 1]);
  }
  shares_times = 2 * (gaps.size() + 1) <= times.size();
  if (gaps.empty()) return;
  std::ranges::sort(gaps);
  pace = gaps[gaps.size() / 2];
}

Signal* Survey::find_or_add(const Address& address) {
  if (const auto found = places_.find(address); found != places_.end())
    return &signals[found->second];
  if (!can_spell(address)) return nullptr;
  if (signals.size() == kMostSignals) {
    is_full_ = true;
    return nullptr;
  }
  places_.emplace(address, signals.size());
  return &signals.emplace_back(Signal{.address = address});
}

void Survey::finish() {
  places_.clear();
  std::erase_if(signals, [](const Signal& signal) { return signal.numbers <= signal.words; });
  if (is_full_)
    warnings.push_back(fmt::format("only the first {} fields were looked at", kMostSignals));
}

}  // namespace twind::survey
