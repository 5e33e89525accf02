#pragma once

#include <string>

#include "service/offline/pass.hpp"
#include "service/reports/scores.hpp"

namespace twind::service {

/// The JSON of `twind estimate --report` (docs/reference/commands.md), indented, with a final line
/// end.
std::string report_text(const TwinSpec& spec, const History& history, const PassResult& result,
                        const Scores& scores);

}  // namespace twind::service
