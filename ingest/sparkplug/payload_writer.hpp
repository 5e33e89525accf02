#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "ingest/sparkplug/schema.hpp"
#include "sim_core/base/time.hpp"

namespace twind::ingest::sparkplug {

/// What a metric is sent with. The first is null.
using MetricValue = std::variant<std::monostate, double, bool, std::int64_t, std::string>;

/// Writes one payload. Every metric has its name, type and time, as some hosts need.
class PayloadWriter {
 public:
  /// Commands and a node's death have no `seq`.
  explicit PayloadWriter(Time time, std::optional<std::uint8_t> seq = {});

  void add(std::string_view name, DataType type, const MetricValue& value,
           std::string_view unit = {});

  const std::string& bytes() const { return bytes_; }

 private:
  std::uint64_t milliseconds_;
  std::string bytes_;
};

}  // namespace twind::ingest::sparkplug
