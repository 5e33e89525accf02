#include "service/wire/sparkplug_devices.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "ingest/topics/topic_pattern.hpp"
#include "service/wire/payloads.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

using ingest::sparkplug::DataType;
using ingest::sparkplug::MetricValue;
using ingest::sparkplug::PayloadWriter;

/// In the order of SparkplugDevices::metrics_of.
std::vector<MetricValue> metric_values(const TwinSpec& spec, const Report& report) {
  const auto number = [](double value) {
    return std::isfinite(value) ? MetricValue(value) : MetricValue();
  };
  std::vector<MetricValue> values{std::string(twin_status(spec, report))};
  for (std::size_t i = 0; i < report.values.size(); ++i) {
    const Quantity& quantity = spec.blueprint->quantities[i];
    const bool is_word = !quantity.words.empty() && !std::isnan(report.values[i]);
    values.push_back(is_word ? quantity.word(report.values[i]) : number(report.values[i]));
    if (quantity.estimated) values.push_back(number(report.sd[i]));
  }
  for (const AlarmReport& alarm : report.alarms) {
    values.push_back(alarm.active || alarm.judged ? MetricValue(alarm.active) : MetricValue());
  }
  return values;
}

}  // namespace

EdgeNodeName EdgeNodeName::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash != std::string_view::npos && ingest::valid_id(text.substr(0, slash)) &&
      ingest::valid_id(text.substr(slash + 1))) {
    return {std::string(text.substr(0, slash)), std::string(text.substr(slash + 1))};
  }
  throw InputError({"--sparkplug"},
                   fmt::format("{} is not GROUP/NODE; write two names such as plant/twins, with no "
                               "'+' or '#' and no other '/'",
                               in_quotes(text)));
}

bool EdgeNodeName::owns(std::string_view topic) const {
  const auto parts = ingest::sparkplug::Topic::parse(topic);
  return parts && parts->group == group && parts->node == node;
}

SparkplugDevices::SparkplugDevices(EdgeNodeName name, Send send)
    : name_(std::move(name)), send_(std::move(send)) {}

std::string SparkplugDevices::death(std::uint8_t session, Time now) {
  PayloadWriter payload(now);
  payload.add(ingest::sparkplug::kSessionMetric, DataType::int64, std::int64_t{session});
  return payload.bytes();
}

void SparkplugDevices::give_birth(std::uint8_t session, Time now) {
  is_born_ = true;
  seq_ = 0;
  PayloadWriter payload(now, seq_++);
  payload.add(ingest::sparkplug::kSessionMetric, DataType::int64, std::int64_t{session});
  payload.add(ingest::sparkplug::kRebirthMetric, DataType::boolean, false);
  send_({.topic = name_.topic(Kind::birth), .payload = payload.bytes()});
  for (const auto& [id, device] : devices_) send_birth(id, device);
}

void SparkplugDevices::update(const TwinSpec& spec, const std::string& id, Time time,
                              const Report& report) {
  const auto [place, is_new] = devices_.try_emplace(id);
  Device& device = place->second;
  if (is_new) device.metrics = metrics_of(spec);
  const std::vector<MetricValue> before = std::exchange(device.values, metric_values(spec, report));
  device.values.resize(device.metrics->size());
  device.time = time;
  if (!is_born_ || device.values == before) return;
  if (is_new) return send_birth(id, device);
  PayloadWriter payload(time, seq_++);
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Metric& metric = (*device.metrics)[i];
    if (device.values[i] != before[i]) payload.add(metric.name, metric.type, device.values[i]);
  }
  send_({.topic = name_.topic(Kind::data, id), .payload = payload.bytes()});
}

void SparkplugDevices::remove(const std::string& id, Time now) {
  if (devices_.erase(id) == 0) return;
  if (devices_.empty()) shared_.clear();
  if (!is_born_) return;
  send_({.topic = name_.topic(Kind::death, id), .payload = PayloadWriter(now, seq_++).bytes()});
}

std::shared_ptr<const std::vector<SparkplugDevices::Metric>> SparkplugDevices::metrics_of(
    const TwinSpec& spec) {
  if (auto known = shared_[&spec].lock()) return known;
  const auto metrics = std::make_shared<std::vector<Metric>>();
  metrics->push_back({"twin/status", DataType::string});
  for (const Quantity& quantity : spec.blueprint->quantities) {
    const DataType type = quantity.words.empty() ? DataType::float64 : DataType::string;
    metrics->push_back({quantity.name, type, quantity.unit});
    if (quantity.estimated) metrics->push_back({"sd/" + quantity.name, type, quantity.unit});
  }
  for (const std::string& alarm : spec.alarm_names) {
    metrics->push_back({"alarms/" + alarm, DataType::boolean});
  }
  shared_[&spec] = metrics;
  return metrics;
}

void SparkplugDevices::send_birth(const std::string& id, const Device& device) {
  PayloadWriter payload(device.time, seq_++);
  for (std::size_t i = 0; i < device.values.size(); ++i) {
    const Metric& metric = (*device.metrics)[i];
    payload.add(metric.name, metric.type, device.values[i], metric.unit);
  }
  send_({.topic = name_.topic(Kind::birth, id), .payload = payload.bytes()});
}

}  // namespace twind::service
