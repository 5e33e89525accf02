#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "ingest/payload/source.hpp"

namespace twind::tools {

/// The flags of `twind replay`, as typed (docs/reference/logs.md).
struct ReplayOptions {
  std::string log{};                             ///< A CSV file or a recording; "-" is stdin.
  std::string topic{};                           ///< --topic; a recording needs none.
  std::string broker = "mqtt://localhost:1883";  ///< --broker URL
  std::string time{};                            ///< --time COLUMN, or a recording's time field.
  std::string date_order{};                      ///< --date-order dmy|mdy|ymd
  double speed = 1;                              ///< --speed X
  int assets = 1;                                ///< --assets N
  std::vector<std::string> noise{};              ///< --noise COLUMN=SD, repeatable.
  std::string jitter{};                          ///< --jitter D
  double drop = 0;                               ///< --drop P
  double duplicate = 0;                          ///< --duplicate P
  std::vector<std::string> outages{};            ///< --outage START:LENGTH, repeatable.
  bool backlog = false;                          ///< --backlog
  std::string late{};                            ///< --late P:D
  std::string clock_offset{};                    ///< --clock-offset D, which may be negative.
  std::uint64_t seed = 1;                        ///< --seed
  std::string out{};                             ///< --out FILE; "-" is standard output.
  std::vector<ingest::Source> sources{};         ///< Of the twin file that --twin names.
  std::string id_field{};                        ///< Likewise.
};

/// Runs `twind replay` to the log's end, or until `stop` is set, and returns the exit status.
/// Throws InputError for a bad flag or file.
int replay(const ReplayOptions& options, const std::atomic<bool>& stop);

}  // namespace twind::tools
