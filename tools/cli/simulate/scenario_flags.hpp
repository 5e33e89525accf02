#pragma once

#include <map>
#include <span>
#include <string>

#include "service/offline/scenario.hpp"
#include "service/twin/twin_spec.hpp"

namespace twind::tools {

/// The most rows that one simulation may print.
inline constexpr std::int64_t kMostSimulatedRows = 100'000'000;

/// Reads each NAME=VALUE of --set. Throws InputError.
std::map<std::size_t, double> read_settings(const Model& model, std::span<const std::string> texts);

/// Reads the file of --inputs: the columns that are named after inputs and parameters. Throws
/// InputError if there is none.
service::Feed read_feed(const Model& model, const std::string& path);

/// The same for a twin of equations, whose inputs are found as `twind estimate` finds them. `id`
/// picks the asset of a fleet, and is set to it if the log has only one.
service::Feed read_feed(const service::TwinSpec& spec, const std::string& path, std::string& id);

/// The values that a twin file gives its model's variables, with those of the asset `id`.
std::map<std::size_t, double> settings_of(const service::TwinSpec& spec, const std::string& id);

}  // namespace twind::tools
