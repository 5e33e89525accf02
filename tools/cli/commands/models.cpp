#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "service/files/models/bundled_models.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"
#include "tools/cli/commands/commands.hpp"

namespace twind::tools {
namespace {

void list_models() {
  std::size_t width = 0;
  for (const service::BundledModel& model : service::bundled_models())
    width = std::max(width, model.name.size());
  for (const service::BundledModel& model : service::bundled_models()) {
    fmt::print("{:{}}  {}\n", model.name, width, model.description());
  }
}

void print_model(const std::string& name) {
  const service::BundledModel* model = service::find_bundled_model(name);
  if (model == nullptr) {
    throw InputError(fmt::format("no bundled model is called {}; {}", in_quotes(name),
                                 suggest(name, service::bundled_model_names())));
  }
  fmt::print("{}", model->text);
}

}  // namespace

Command models_command() {
  const auto name = std::make_shared<std::optional<std::string>>();
  return {
      .name = "models",
      .summary = "List the bundled models, or print one to start from",
      .example = "twind models dc_motor > my_motor.toml",
      .flags = {{"NAME", name.get(), "The model to print"}},
      .run =
          [name] {
            *name ? print_model(**name) : list_models();
            return 0;
          },
  };
}

}  // namespace twind::tools
