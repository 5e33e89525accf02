#pragma once

// The numbers that the specification's protobuf schema gives its fields and data types.

#include <cstdint>
#include <string_view>

namespace twind::ingest::sparkplug {

enum class PayloadField : std::uint32_t { timestamp = 1, metrics, seq, uuid, body };

enum class MetricField : std::uint32_t {
  name = 1,
  alias,
  timestamp,
  datatype,
  is_historical,
  is_null = 7,
  properties = 9,
  int_value,
  long_value,
  float_value,
  double_value,
  boolean_value,
  string_value,
  bytes_value,
  dataset_value,
  template_value
};

enum class TemplateField : std::uint32_t { metrics = 2, is_definition = 5 };
enum class PropertySetField : std::uint32_t { keys = 1, values };
enum class PropertyField : std::uint32_t { type = 1, int_value = 3, long_value, string_value = 8 };

enum class DataType : std::uint32_t {
  unknown,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  boolean,
  string
};

inline constexpr std::string_view kRebirthMetric = "Node Control/Rebirth";

/// Ties a node's death to its birth.
inline constexpr std::string_view kSessionMetric = "bdSeq";

}  // namespace twind::ingest::sparkplug
