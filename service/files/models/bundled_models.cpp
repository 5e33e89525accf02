#include "service/files/models/bundled_models.hpp"

#include <algorithm>
#include <array>

#include "service/files/toml/toml_file.hpp"

namespace twind::service {
namespace {

constexpr auto kModels = std::to_array<BundledModel>({
#include "bundled_models.inc"
});

}  // namespace

std::string BundledModel::description() const {
  return parse_toml(text, std::string(name)).at("description").string();
}

std::span<const BundledModel> bundled_models() { return kModels; }

std::vector<std::string> bundled_model_names() {
  std::vector<std::string> names;
  names.reserve(kModels.size());
  for (const BundledModel& model : kModels) names.emplace_back(model.name);
  return names;
}

const BundledModel* find_bundled_model(std::string_view name) {
  const auto found = std::ranges::find(kModels, name, &BundledModel::name);
  return found == kModels.end() ? nullptr : &*found;
}

}  // namespace twind::service
