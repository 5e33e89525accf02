#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ingest/logs/log.hpp"
#include "ingest/message.hpp"
#include "tools/replay/faults.hpp"

namespace twind::tools {

/// A MessageStream of one JSON object for each row and asset. It applies the noise and the clock
/// offset; `Schedule(LogMessages(log, topic, 1, faults, start), faults)` adds the other faults.
class LogMessages {
 public:
  /// The first row is stamped and sent at `start`. {id} in `topic` becomes 1 to `assets`. Noise
  /// names columns exactly as `log.names` does. The stamp goes in `timestamp`, and again under each
  /// of `time_names`. The log must outlive this object.
  LogMessages(const ingest::Log& log, const std::string& topic, int assets, const Faults& faults,
              Time start, std::span<const std::string> time_names = {});

  std::optional<ingest::Message> operator()();

 private:
  struct Column {
    std::string key{};       ///< As JSON: ,"speed":
    std::string true_key{};  ///< Empty for a column without noise.
    double sd = 0;
    Random noise{};
  };

  std::string payload() const;

  const ingest::Log* log_;
  std::vector<std::string> topics_;
  std::vector<Column> columns_;
  std::vector<std::string> stamp_keys_;  ///< As JSON.
  Time start_;
  Duration clock_offset_;
  std::size_t row_ = 0;
  std::size_t asset_ = 0;
};

}  // namespace twind::tools
