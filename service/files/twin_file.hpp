#pragma once

#include <filesystem>
#include <memory>

#include "service/twin_spec.hpp"

namespace twind {

/// Where a twin's samples will come from.
enum class TwinUse {
  broker,  ///< Messages, live or recorded. Every signal needs a topic, and the twin an id.
  csv      ///< Rows. No topic is needed, and the id defaults to the file's stem.
};

/// Reads and checks a twin file (docs/twin-files.md), with the model and the list of assets that
/// it names. Throws InputError at the first fault.
std::shared_ptr<const TwinSpec> load_twin(const std::filesystem::path& path, TwinUse use);

}  // namespace twind
