#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ingest/logs/log.hpp"
#include "sim_core/equations/model.hpp"
#include "sim_core/solvers/method.hpp"

namespace twind {

/// The most rows that one simulation may print.
inline constexpr std::int64_t kMostSimulatedRows = 100'000'000;

/// Values that inputs and parameters take over time. Each holds until the next.
struct Feed {
  Log log;
  std::vector<std::size_t> variables;  ///< One for each of the log's columns.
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
  Duration step{};  ///< Of euler and rk4; 0 stands for `every`.
};

/// Reads each NAME=VALUE of --set. Throws InputError.
std::map<std::size_t, double> read_settings(const Model& model, std::span<const std::string> texts);

/// Reads the file of --inputs: the columns that are named after inputs and parameters. Throws
/// InputError if there is none.
Feed read_feed(const Model& model, const std::string& path);

}  // namespace twind
