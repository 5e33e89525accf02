#pragma once

#include <string>
#include <vector>

#include "estimation/identify/fit.hpp"
#include "service/files/twin_rewrite.hpp"

namespace twind::service {

/// What a fit changes in the twin file, in the file's units: the named values, the `sd` of each
/// parameter among them, and the tuned `noise`, `drift` and `bias`.
std::vector<TwinEdit> fit_edits(const estimation::FitTask& task, const estimation::Fit& fit);

/// "+/- 0.002", or what is to be said instead.
std::string doubt_in_words(double sd, bool on_bound);

}  // namespace twind::service
