#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace twind::service {

/// A file of models/, built into the binary.
struct BundledModel {
  std::string_view name;
  std::string_view text;

  std::string description() const;
};

/// In order of name.
std::span<const BundledModel> bundled_models();
std::vector<std::string> bundled_model_names();

/// Null if there is none of that name.
const BundledModel* find_bundled_model(std::string_view name);

}  // namespace twind::service
