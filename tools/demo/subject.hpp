#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/random.hpp"
#include "sim_core/base/time.hpp"

namespace twind::tools::demo {

class Experiment;

/// A true asset. Called at each tick in turn, with the time since its start and whether its sensor
/// is to give a wild reading. Returns its messages, each as the members of a JSON object.
using TrueAsset = std::function<std::vector<std::string>(Duration time, bool wild)>;

/// What a demo is about: a twin from examples/, and the asset that it follows.
struct Subject {
  struct File {
    std::string_view name;
    std::string_view text;
  };

  std::string_view name;
  std::string_view story;            ///< Whole lines, for the terminal.
  std::string_view id;               ///< As in the twin file,
  std::string_view topic;            ///< and so is this.
  std::vector<File> files;           ///< The twin file first.
  std::vector<std::string> columns;  ///< The variables in the table. The motor has its own table.
  Duration tick;
  bool has_outages;  ///< Not where each message is news that would never be repeated.
  TrueAsset (*make_asset)(const Experiment& experiment, Random random);
};

/// Throws InputError, with a suggestion, if there is none of that name.
const Subject& subject_named(std::string_view name);

}  // namespace twind::tools::demo
