#pragma once

#include <filesystem>
#include <memory>

#include "sim_core/fmi/package/binary.hpp"
#include "sim_core/fmi/package/layout.hpp"
#include "sim_core/fmi/package/unpacked_fmu.hpp"

namespace twind::fmi {

/// An FMU as its file has it. None of its code has run yet.
struct Package {
  /// Throws InputError.
  Package(const std::filesystem::path& file, const IsNamed& is_named);

  const Scalar& scalar_of(std::size_t value) const {
    return description.scalars[layout.values[value]];
  }
  std::unique_ptr<Binary> load(OnLine on_line = {}, bool reclaims = false) const {
    return std::make_unique<Binary>(binary, description, std::move(on_line), reclaims);
  }

  Place place;
  UnpackedFmu unpacked;
  ModelDescription description;
  Layout layout;
  std::filesystem::path binary;
  std::size_t binary_size;
  Point defaults;  ///< The start time and the start values, or 0 where there is none.

  /// Differs if the description, the binary or the layout's values do.
  std::uint64_t checksum = 0;
};

}  // namespace twind::fmi
