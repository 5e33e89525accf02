#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/sparkplug/network.hpp"
#include "ingest/sparkplug/payload.hpp"

namespace twind::ingest::sparkplug {

/// The metrics of one node or device: their names, aliases and types.
class Catalogue {
 public:
  /// Adds the payload's values to the report, and learns what is new in it. A birth replaces all
  /// that was known. False if a metric could not be read for want of a birth.
  bool resolve(const Payload& payload, bool is_birth, Report& report);

  /// Adds every metric, with no value, whose name starts like this.
  void list(std::string_view start, const Observation& like, std::vector<Observation>& found) const;

  /// Its aliases may mean something else from now on.
  void end_session();

  bool is_born() const { return is_born_; }

  /// About as much memory as it takes.
  std::size_t bytes() const { return bytes_; }

 private:
  struct Entry {
    std::string name;
    DataType type = DataType::unknown;
    bool is_template = false;
  };

  Entry* find(const Metric& metric, const Entry* parent, bool is_birth);

  std::deque<Entry> entries_;
  std::map<std::string_view, Entry*> by_name_;
  std::unordered_map<std::uint64_t, Entry*> by_alias_;
  std::size_t bytes_ = 0;
  bool is_born_ = false;
};

}  // namespace twind::ingest::sparkplug
