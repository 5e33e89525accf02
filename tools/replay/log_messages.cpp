#include "tools/replay/log_messages.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/core.h>

#include "ingest/clocks/stamp.hpp"
#include "ingest/logs/json_text.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::tools {
namespace {

std::string json_key(std::string_view name) {
  std::string key = ",";
  ingest::append_json_string(key, name);
  return key + ':';
}

void append_number(std::string& out, std::string_view key, double value) {
  if (std::isfinite(value)) fmt::format_to(std::back_inserter(out), "{}{}", key, value);
}

}  // namespace

LogMessages::LogMessages(const ingest::Log& log, const std::string& topic, int assets,
                         const Faults& faults, Time start, std::span<const std::string> time_names)
    : log_(&log), start_(start), clock_offset_(faults.clock_offset) {
  const Time latest_start = start + std::max(clock_offset_, Duration{});
  if (log.rows() > 0 && log.times.back() - log.times.front() > kLatestTime - latest_start) {
    throw InputError("the stamps would run past the year 2150; check --time and --clock-offset");
  }
  for (int id = 1; id <= assets; ++id)
    topics_.push_back(ingest::fill_id(topic, std::to_string(id)));
  for (const std::string& name : time_names) stamp_keys_.push_back(json_key(name));
  for (const std::string& name : log.names) {
    Column column{.key = json_key(name), .noise = faults.stream("noise of " + name)};
    const auto noise = std::ranges::find(faults.noise, name, &Noise::field);
    if (noise != faults.noise.end()) {
      column.true_key = json_key(name + "_true");
      column.sd = noise->sd;
    }
    columns_.push_back(std::move(column));
  }
}

std::optional<ingest::Message> LogMessages::operator()() {
  if (row_ == log_->rows()) return std::nullopt;
  ingest::Message message{.topic = topics_[asset_],
                          .payload = payload(),
                          .qos = 1,
                          .arrival = start_ + (log_->times[row_] - log_->times.front())};
  if (++asset_ == topics_.size()) {
    asset_ = 0;
    ++row_;
  }
  return message;
}

std::string LogMessages::payload() const {
  const Time stamp = start_ + (log_->times[row_] - log_->times.front()) + clock_offset_;
  const std::string quoted = '"' + ingest::format_time(stamp) + '"';
  std::string json = R"({"timestamp":)" + quoted;
  for (const std::string& key : stamp_keys_) json.append(key).append(quoted);
  auto text = std::ranges::lower_bound(log_->texts, row_, {}, &ingest::TextCell::row);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    const double value = log_->columns[i][row_];
    if (text != log_->texts.end() && text->row == row_ && text->column == i) {
      json += column.key;
      ingest::append_json_string(json, (text++)->text);
    } else if (column.true_key.empty()) {
      append_number(json, column.key, value);
    } else {
      const double draw = column.noise.fork(asset_).fork(row_).normal();
      append_number(json, column.key, value + column.sd * draw);
      append_number(json, column.true_key, value);
    }
  }
  return json + '}';
}

}  // namespace twind::tools
