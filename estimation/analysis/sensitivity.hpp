#pragma once

#include <string>
#include <vector>

#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {

/// Something that a twin has to find out: a learned parameter, a state, or one shape of a field.
struct Unknown {
  std::string name;
  bool learned = false;
  std::size_t first = 0;         ///< The first of the consecutive variables that it moves,
  std::vector<double> shape{1};  ///< and by how much it moves each.
  double sd = 0;                 ///< Its sd at the start.

  /// If it is the offset or the gain of a signal instead. `first` is then that signal's variable.
  const Hypothesis* of_signal = nullptr;
};

/// New values for the fed inputs, from a time on.
struct Stir {
  Duration after{};
  std::vector<std::pair<std::size_t, double>> values{};
};

/// An experiment on a twin's model.
struct Exercise {
  Context start;
  Duration length{};
  std::vector<Stir> stirs{};  ///< In order of time.
};

/// What a change of each unknown by its own size does in an exercise.
struct Sensitivities {
  /// To every reading, in sd of its noise. All 0 if the effect is no more than rounding.
  std::vector<std::vector<double>> readings;
  /// To every state at the end, as a share of the state's size.
  std::vector<std::vector<double>> last_states;
};

/// By central differences, which also see through events and delays. All runs take the same steps,
/// so what cancels in the equations cancels here too. `coverage` is shown the run. Empty if the
/// model cannot make it.
std::optional<Sensitivities> find_sensitivities(const FilterDesign& design,
                                                const Exercise& exercise,
                                                std::span<const Unknown> unknowns,
                                                Coverage& coverage);

}  // namespace twind::estimation
