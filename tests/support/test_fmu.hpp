#pragma once

#include <map>
#include <string>

namespace twind {

/// The files of an archive, by their paths in it.
using ZipFiles = std::map<std::string, std::string>;

/// Those of one of the FMUs in tests/fmus. `token` is its model and any traps. Besides those that
/// the binary knows, there are "co_simulation", "counter", "switched", "large" and "twice".
ZipFiles fmu_files(int version, const std::string& token);

/// The bytes of a zip archive.
std::string zipped(const ZipFiles& files);

inline std::string test_fmu(int version, const std::string& token) {
  return zipped(fmu_files(version, token));
}

}  // namespace twind
