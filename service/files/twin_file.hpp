#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// Where a twin's samples will come from.
enum class TwinUse {
  broker,  ///< Messages, live or recorded. Every signal needs a topic, and the twin an id.
  csv,     ///< Rows. No topic is needed, and the id defaults to the file's stem.
  study    ///< Nowhere. It is as `csv`, but every input is held, as in a trial of the model.
};

/// Whether a name on the command line is that of a twin file, and not of a model.
bool is_twin_file(const std::string& name);

/// Reads and checks a twin file (docs/reference/twin-files.md), with the model and the list of
/// assets that it names. Throws InputError at the first fault.
std::shared_ptr<const TwinSpec> load_twin(const std::filesystem::path& path, TwinUse use);

/// The same for a text that stands in for the file at `path`, which need not exist.
std::shared_ptr<const TwinSpec> parse_twin(std::string_view text, const std::filesystem::path& path,
                                           TwinUse use);

}  // namespace twind::service
