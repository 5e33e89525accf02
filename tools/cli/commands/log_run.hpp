#pragma once

/// What the commands that run a twin over a log have in common.

#include "ingest/logs/recording.hpp"
#include "service/files/twin_file.hpp"
#include "service/offline/pass.hpp"
#include "tools/cli/logging.hpp"
#include "tools/cli/progress.hpp"

namespace twind::tools {

struct LogRun {
  std::shared_ptr<const service::TwinSpec> spec;
  std::unique_ptr<service::History> history;
};

/// Reads both files, with progress, notes and warnings on stderr. `id` is as for read_history().
inline LogRun read_log_run(const std::string& twin, const std::string& log, const std::string& id) {
  Progress reading("Reading");
  ingest::InputFile file(log, [&](double share) { reading.update(share); });
  auto spec = service::load_twin(
      twin, ingest::is_recording(file) ? service::TwinUse::broker : service::TwinUse::csv);
  tell_remarks(spec->notes, spec->warnings);
  auto history = service::read_history(*spec, std::move(file), id);
  reading.wipe();
  tell_remarks(history->notes, history->warnings);
  return {std::move(spec), std::move(history)};
}

/// One of several logs of a twin that has been loaded for CSV files, from `twin`.
inline std::unique_ptr<service::History> read_one_log(const service::TwinSpec& spec,
                                                      const std::string& twin,
                                                      const std::string& log,
                                                      const std::string& id) {
  Progress reading("Reading");
  ingest::InputFile file(log, [&](double share) { reading.update(share); });
  if (ingest::is_recording(file))
    service::load_twin(twin, service::TwinUse::broker);  // It must name its topics.
  auto history = service::read_history(spec, std::move(file), id);
  reading.wipe();
  tell_remarks(history->notes, history->warnings);
  return history;
}

class PassProgress final : public service::Observer {
 public:
  explicit PassProgress(const service::History& history) : history_(history) {}

  void see(const service::Row& row) override {
    if (++rows_ % kRowsPerUpdate == 0) reach(row.time);
  }

  void reach(Time time) {
    const Duration whole = history_.last - history_.first + Duration(1);
    progress_.update(to_seconds(time - history_.first) / to_seconds(whole));
  }

  void finish(const service::PassResult& /*result*/) override { progress_.wipe(); }

 private:
  static constexpr std::uint64_t kRowsPerUpdate = 16;

  const service::History& history_;
  Progress progress_{"Estimating"};
  std::uint64_t rows_ = 0;
};

}  // namespace twind::tools
