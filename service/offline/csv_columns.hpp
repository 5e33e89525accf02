#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "ingest/logs/long_log.hpp"
#include "service/ahead/ahead.hpp"
#include "service/offline/history.hpp"

namespace twind::service {

/// Where a twin file's signals are in a CSV file. A fleet has a column of ids, or {id} in `where`,
/// or columns of its own for each asset, named by a `field` with {id}.
struct CsvColumns {
  /// What one of the request's columns feeds.
  struct Use {
    std::uint32_t signal = 0;
    std::uint32_t owner = 0;  ///< Index into `owners`; 0 if the rows give the ids.
  };

  ingest::LogRequest request;
  std::vector<Use> uses;             ///< One for each of the request's columns.
  std::vector<ingest::Pick> picks;   ///< Likewise, if `where` picks any signal's rows; else empty.
  std::vector<std::string> owners;   ///< The assets' ids, unless the rows give them.
  std::set<const Ahead*> stand_ins;  ///< The files of inputs that have no column.
  std::vector<std::string> warnings;
};

/// Every name that a column of use to the spec may have.
std::vector<std::string> expected_columns(const TwinSpec& spec);

/// `id` and `signals` are as for read_history(). Throws InputError if an input or a fused sensor
/// has no column. The spec and the table must outlive the result.
CsvColumns match_columns(const TwinSpec& spec, const ingest::CsvTable& table, const std::string& id,
                         Signals signals);

}  // namespace twind::service
