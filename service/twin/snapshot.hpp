#pragma once

#include <string>
#include <vector>

#include "sim_core/base/record.hpp"
#include "sim_core/kernel/notice.hpp"
#include "sim_core/kernel/sample.hpp"

namespace twind::service {

/// All that a twin knew at one time, as plain data that shares nothing with it.
struct Snapshot {
  std::string id{};
  Time time{};

  /// The oldest checkpoint, admission, clocks, events and alarms, all by name, and the tables that
  /// say what the `signal` of each sample below stands for.
  Record record{};

  std::vector<Sample> journal{};  ///< The samples after that checkpoint.

  /// For a store to add: what the twin admitted after `time`, in that order.
  std::vector<Sample> later{};

  /// The TwinSpec::file that it came from. Empty if the record does not say.
  std::string file() const;
};

/// Reports that no late sample can change any more, oldest first.
struct PastRows {
  std::vector<Time> times{};
  std::vector<std::vector<double>> values{}, sd{};  ///< For each time, one for each quantity.

  void add(Time time, const std::vector<double>& its_values, const std::vector<double>& its_sd) {
    times.push_back(time);
    values.push_back(its_values);
    sd.push_back(its_sd);
  }
};

}  // namespace twind::service
