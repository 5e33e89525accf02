#include "ingest/sparkplug/payload_writer.hpp"

#include <protozero/pbf_builder.hpp>

namespace twind::ingest::sparkplug {

using protozero::pbf_builder;

PayloadWriter::PayloadWriter(Time time, std::optional<std::uint8_t> seq)
    : milliseconds_(static_cast<std::uint64_t>(
          std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count())) {
  pbf_builder<PayloadField> payload(bytes_);
  payload.add_uint64(PayloadField::timestamp, milliseconds_);
  if (seq) payload.add_uint64(PayloadField::seq, *seq);
}

void PayloadWriter::add(std::string_view name, DataType type, const MetricValue& value,
                        std::string_view unit) {
  pbf_builder<PayloadField> payload(bytes_);
  pbf_builder<MetricField> metric(payload, PayloadField::metrics);
  metric.add_string(MetricField::name, name.data(), name.size());
  metric.add_uint64(MetricField::timestamp, milliseconds_);
  metric.add_uint32(MetricField::datatype, static_cast<std::uint32_t>(type));
  if (const auto* real = std::get_if<double>(&value)) {
    metric.add_double(MetricField::double_value, *real);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    metric.add_bool(MetricField::boolean_value, *flag);
  } else if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    metric.add_int64(MetricField::long_value, *whole);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    metric.add_string(MetricField::string_value, *text);
  } else {
    metric.add_bool(MetricField::is_null, true);
  }
  if (unit.empty()) return;
  pbf_builder<PropertySetField> properties(metric, MetricField::properties);
  properties.add_string(PropertySetField::keys, "engUnit");
  pbf_builder<PropertyField> property(properties, PropertySetField::values);
  property.add_uint32(PropertyField::type, static_cast<std::uint32_t>(DataType::string));
  property.add_string(PropertyField::string_value, unit.data(), unit.size());
}

}  // namespace twind::ingest::sparkplug
