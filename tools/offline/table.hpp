#pragma once

#include <string>
#include <vector>

#include "ingest/logs/csv_writer.hpp"
#include "tools/offline/pass.hpp"

namespace twind {

/// Writes a pass as CSV: `id`, `time`, then NAME and NAME_sd for every estimated quantity.
class Table final : public Observer {
 public:
  /// "-" is standard output. The history must outlive the table.
  Table(const TwinSpec& spec, const History& history, const std::string& path = "-");

  void see(const Row& row) override;
  void finish(const PassResult& result) override;

 private:
  const History& history_;
  std::vector<std::size_t> quantities_;
  CsvWriter csv_;
};

}  // namespace twind
