#pragma once

/// What `twind fit` is asked to do, checked: the logs, and the values to find
/// (docs/reference/fit.md).

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "estimation/filter/filter_settings.hpp"
#include "estimation/identify/least_squares.hpp"
#include "sim_core/kernel/pass.hpp"

namespace twind::estimation {

inline constexpr std::size_t kMostFitSamples = 20'000'000;  ///< Of all logs together.
inline constexpr std::size_t kMostFreeValues = 200;         ///< Each log's own counted apart.
inline constexpr std::size_t kMostSlopes = 200'000'000;     ///< Fitted readings times free values.
inline constexpr std::size_t kMostUnaskedStarts = 20;       ///< With more, only named ones move.
inline constexpr std::size_t kFewestReadings = 10;          ///< Of each fused sensor,
inline constexpr std::size_t kReadingsPerValue = 3;         ///< and of all, for each free value.

struct FitLog : LogSegment {
  std::string path;
  std::string name{};        ///< Without its folder.
  std::size_t training = 0;  ///< How many of the samples are fitted. The rest are held out.
  Time until{};              ///< No fitted sample is later, and every held-out one is.
  std::size_t spikes = 0;    ///< The samples that have been taken out as such.
};

/// A parameter, or the start of a state.
struct FreeValue {
  std::size_t variable = 0;
  std::optional<std::size_t> log{};  ///< Empty if all logs share it.
  bool named = true;                 ///< False for a start that is fitted unasked.
  double first_guess = 0;
};

/// Parameters and starts that differ from the model's own, by variable.
using GivenValues = std::map<std::size_t, double>;

class FitTask {
 public:
  /// `names` are fitted to all logs at once, and `per_log` to each apart, as are the starts of
  /// states. `holdout` is the share of each log's time to leave out, from 0 to below 1. The
  /// settings must outlive the task. Throws InputError.
  FitTask(const FilterSettings& settings, std::vector<FitLog> logs,
          const std::vector<std::size_t>& names, const std::vector<std::size_t>& per_log,
          double holdout);

  const FilterSettings& settings() const { return settings_; }
  const Model& model() const { return *settings_.model; }
  const std::vector<FitLog>& logs() const { return logs_; }
  const std::vector<FreeValue>& free() const { return free_; }
  double holdout() const { return holdout_; }

  /// The positions of the fused sensors among the settings' signals.
  const std::vector<std::size_t>& fused() const { return fused_; }

  /// Those of sensors are gone from the start. False if there are none.
  bool drop_spikes_of_inputs();

  /// Whether a fused sensor reads this very variable.
  bool is_measured(std::size_t variable) const;

  /// These three have an entry for each free value.
  Numbers first_guesses() const;
  std::vector<FreeParameter> parameters() const;
  std::vector<std::optional<std::size_t>> owners() const;

  /// What the files and `values`, one for each free value, give for one log.
  GivenValues given(std::size_t log, const Numbers& values) const;

  /// The same, as that log's asset.
  Asset asset(std::size_t log, const Numbers& values) const;

  /// "R", "the start of speed", or with several logs "Tamb in monday.csv".
  std::string label(std::size_t free) const;

 private:
  void free_for_each_log(std::size_t variable, bool named);
  double guess_for(std::size_t variable, std::size_t log) const;
  void check_sizes() const;

  const FilterSettings& settings_;
  double holdout_;
  std::vector<FitLog> logs_;
  std::vector<std::size_t> fused_;
  std::vector<FreeValue> free_;
};

/// The variables that a flag lists, with commas between them. Throws InputError unless each is a
/// parameter, an input that nothing feeds, or a state that starts from a plain number.
std::vector<std::size_t> read_free_names(const FilterSettings& settings, const std::string& flag,
                                         const std::vector<std::string>& lists);

}  // namespace twind::estimation
