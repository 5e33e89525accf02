#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ingest/logs/log.hpp"
#include "service/twin_spec.hpp"

namespace twind {

/// Where a twin file's signals are in a CSV file. A fleet has either a column of ids, or columns of
/// its own for each asset, named by a `field` with {id}.
struct CsvColumns {
  /// What one of the request's columns feeds.
  struct Use {
    std::uint32_t signal = 0;
    std::uint32_t owner = 0;  ///< Index into `owners`; 0 if there is a column of ids.
  };

  LogRequest request;
  std::vector<Use> uses;            ///< One for each of the request's columns.
  std::vector<std::string> owners;  ///< The assets' ids, unless there is a column of them.
  bool statuses =
      false;  ///< The log ends with two coded columns: a machine's signal, and its status.
  std::vector<std::string> warnings;
};

/// Every name that a column of use to the spec may have.
std::vector<std::string> expected_columns(const TwinSpec& spec);

/// An `id` that is not empty picks one asset. Throws InputError if an input or a fused sensor has
/// no column.
CsvColumns match_columns(const TwinSpec& spec, const CsvTable& table, const std::string& id);

}  // namespace twind
