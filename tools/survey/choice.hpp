#pragma once

/// Which signals feed which variables of a model.

#include <string>
#include <vector>

#include "tools/survey/survey.hpp"

namespace twind {
class Model;
}  // namespace twind

namespace twind::survey {

inline constexpr std::string_view kLevelModel = "level_and_trend";

struct Match {
  std::string variable{};
  bool is_input = false;
  const Signal* signal = nullptr;  ///< Null if none fits.
  std::string unit{};              ///< Of the readings, if that is not the variable's.
  double value = 0;                ///< The variable's default.
  std::string doubt{};             ///< Why it has no signal, or why that may be the wrong one.
};

/// It points into the survey.
struct Choice {
  std::string model{};
  std::vector<Match> matches{};         ///< One for each variable that a signal could be of.
  std::vector<const Signal*> others{};  ///< The most promising first.

  /// The signal that gives the twin its topic, time and id: the first sensor, if there is one.
  const Signal* lead() const;
};

/// Whether one twin file can have both: it finds its ids in one way.
bool can_share_a_file(const Signal& one, const Signal& other);

/// The level-and-trend model, on the signal that looks most like a measurement. The survey must
/// have one.
Choice choose_level(const Survey& survey);

/// By name, whatever the letter case, the separators and a unit at the end. A variable that two
/// signals fit equally gets neither.
Choice match_model(const Survey& survey, const Model& model, std::string name);

}  // namespace twind::survey
