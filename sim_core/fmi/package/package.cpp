#include "sim_core/fmi/package/package.hpp"

#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "sim_core/base/random.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::fmi {

Package::Package(const std::filesystem::path& file, const IsNamed& is_named)
    : place{file},
      unpacked(file),
      description(read_model_description(unpacked.model_description(), place)),
      layout(description, is_named),
      binary(unpacked.binary(description.version, description.identifier)),
      binary_size(std::filesystem::file_size(binary)),
      defaults{description.start_time} {
  if (const std::size_t count = layout.state_count() + layout.shown.size(); count > kMostStates) {
    throw InputError(place, fmt::format("has {} states and outputs, past the limit of {}; export "
                                        "a part of the model",
                                        count, kMostStates));
  }
  std::ostringstream all;
  all << unpacked.model_description() << std::ifstream(binary, std::ios::binary).rdbuf();
  for (std::size_t value = 0; value < layout.values.size(); ++value) {
    defaults.values.push_back(scalar_of(value).start.value_or(0));
    all << ' ' << layout.values[value];
  }
  checksum = stable_hash(all.view());
}

}  // namespace twind::fmi
