#pragma once

#include <cstdint>
#include <vector>

#include "ingest/mqtt/link.hpp"
#include "tools/cli/command_line.hpp"

namespace twind::tools {

/// The flags for limits that a broker does not announce.
class BrokerLimitFlags {
 public:
  /// They point into this object.
  std::vector<Flag> flags();

  /// Throws InputError for a value that is out of range.
  void apply_to(ingest::LinkOptions& link) const;

 private:
  ingest::BrokerRates rates_{};
  std::uint64_t max_packet_ = ingest::kLargestMqttPacket;
  int max_qos_ = 1;
  bool no_retain_ = false;
  Duration keep_alive_ = ingest::BrokerTerms().keep_alive;
};

}  // namespace twind::tools
