#pragma once

#include <vector>

#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {

/// What may explain a mismatch of this twin: each parameter, and the offset and gain of each input
/// and fused sensor. With [faults] it is those, and then the rest as unlisted, if they are few.
std::vector<Hypothesis> hypotheses_of(const FilterDesign& design);

/// The signal whose offset or gain it is; null for a parameter.
inline const SignalSettings* signal_of(const FilterDesign& design, const Hypothesis& hypothesis) {
  return hypothesis.of == Hypothesis::Of::parameter ? nullptr
                                                    : &design.settings.signals[hypothesis.subject];
}

/// The parameter, or what the signal feeds or measures.
inline std::size_t variable_of(const FilterDesign& design, const Hypothesis& hypothesis) {
  const SignalSettings* signal = signal_of(design, hypothesis);
  return signal == nullptr ? hypothesis.subject : signal->variable;
}

}  // namespace twind::estimation
