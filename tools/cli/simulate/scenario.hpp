#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "sim_core/dynamics/method.hpp"
#include "sim_core/equations/model/model.hpp"

namespace twind::service {
struct TwinSpec;
}  // namespace twind::service

namespace twind::tools {

/// The most rows that one simulation may print.
inline constexpr std::int64_t kMostSimulatedRows = 100'000'000;

/// Values that inputs and parameters take over time. Each holds until the next.
struct Feed {
  struct Change {
    Time time{};
    std::size_t variable = 0;
    double value = 0;
  };

  std::vector<Change> changes;         ///< In order of time.
  std::vector<std::size_t> variables;  ///< Those that the log has readings of.
  Time start{};                        ///< Where `t` is 0: zero seconds, or the log's first date.
};

/// What a model is put through when it runs alone.
struct Scenario {
  std::shared_ptr<const Model> model;
  Duration until{};
  Duration every{};                          ///< Above 0.
  std::map<std::size_t, double> settings{};  ///< Starting values, by variable.
  Feed feed{};
  Method method = Method::automatic;
  Duration step{};        ///< Of euler and rk4; 0 stands for `every`.
  absl::TimeZone zone{};  ///< Of `hour`.
};

/// Reads each NAME=VALUE of --set. Throws InputError.
std::map<std::size_t, double> read_settings(const Model& model, std::span<const std::string> texts);

/// Reads the file of --inputs: the columns that are named after inputs and parameters. Throws
/// InputError if there is none.
Feed read_feed(const Model& model, const std::string& path);

/// The same for a twin of equations, whose inputs are found as `twind estimate` finds them. `id`
/// picks the asset of a fleet, and is set to it if the log has only one.
Feed read_feed(const service::TwinSpec& spec, const std::string& path, std::string& id);

/// The values that a twin file gives its model's variables, with those of the asset `id`.
std::map<std::size_t, double> settings_of(const service::TwinSpec& spec, const std::string& id);

}  // namespace twind::tools
