#pragma once

#include <future>
#include <string>
#include <vector>

#include "ingest/logs/csv_writer.hpp"
#include "service/offline/pass.hpp"

namespace twind::service {

/// Writes a pass as CSV: `id`, `time`, then NAME and NAME_sd for every estimated quantity, and
/// if asked NAME_residual and NAME_z for every sensor.
/// Printing numbers costs about as much as filtering, so another thread does it, batch by batch.
class Table final : public Observer {
 public:
  /// "-" is standard output. The history must outlive the table.
  Table(const TwinSpec& spec, const History& history, const std::string& path = "-",
        bool innovations = false);

  void see(const Row& row) override;
  void finish(const PassResult& result) override;

 private:
  struct Batch {
    std::vector<std::pair<std::uint32_t, Time>> rows;  ///< Twin and time.
    std::vector<double> numbers;
  };

  void hand_over();
  void write(const Batch& batch);

  const Blueprint& blueprint_;
  const History& history_;
  std::vector<std::size_t> quantities_;
  std::vector<std::size_t> places_;  ///< For each channel: among the sensors that have columns.
  std::size_t sensors_ = 0;
  ingest::CsvWriter csv_;
  Batch filling_, writing_;
  std::future<void> written_;  ///< Last, so that its destructor waits before the rest goes.
};

}  // namespace twind::service
