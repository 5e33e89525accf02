#pragma once

#include <span>
#include <string>

#include "tools/replay/replay.hpp"
#include "tools/replay/schedule.hpp"

namespace twind::tools {

/// Puts the cells of each flat message also where the twin of `options` looks for them: under its
/// own spelling of a key, at its JSON Pointers, and in the array of its `each`. `columns` are the
/// messages' keys. With no twin, the messages stay as they are.
MessageStream shaped_for_twin(MessageStream rows, std::span<const std::string> columns,
                              const ReplayOptions& options);

}  // namespace twind::tools
