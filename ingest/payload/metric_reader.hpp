#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ingest/payload/decoder.hpp"
#include "ingest/payload/field_path.hpp"
#include "ingest/sparkplug/network.hpp"

namespace twind::ingest {

/// Picks the readings of one topic's signals out of Sparkplug metrics.
class MetricReader {
 public:
  /// The Source must outlive the reader.
  void add(std::uint32_t signal, const Source& source);

  /// Adds to the result. `id` is the topic's, if it has one.
  void read(const sparkplug::Report& report, sparkplug::Topic::Kind kind, KnownId id,
            Decoded& result) const;

 private:
  struct Wanted {
    std::uint32_t signal;
    const Source* source;
  };

  static void read_one(const sparkplug::Observation& metric, const Wanted& wanted, KnownId id,
                       Decoded& result);

  std::multimap<std::string_view, Wanted> by_name_;
  std::vector<Wanted> with_id_;  ///< In the metric's name.
};

}  // namespace twind::ingest
