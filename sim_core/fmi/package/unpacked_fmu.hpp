#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "sim_core/base/temp_folder.hpp"

namespace twind::fmi {

inline constexpr std::uint64_t kLargestUnpacked = std::uint64_t{1} << 30U;  // bytes
inline constexpr std::int64_t kMostZipEntries = 100'000;

/// What is needed of an FMU's archive, in a private folder that lasts as long as this: the model
/// description, the resources and the binaries for this machine.
class UnpackedFmu {
 public:
  /// Throws InputError for a bad archive, one past the limits, or a path that leads out of it.
  explicit UnpackedFmu(const std::filesystem::path& archive);

  const std::filesystem::path& folder() const { return folder_.path(); }
  std::string model_description() const;

  /// Throws InputError if there is none for this machine.
  std::filesystem::path binary(int fmi_version, const std::string& identifier) const;

 private:
  std::string name_;
  TempFolder folder_;
  std::set<std::string> platforms_;
};

}  // namespace twind::fmi
