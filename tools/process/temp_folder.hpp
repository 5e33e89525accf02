#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace twind::tools {

/// A new, private folder that is removed with all it holds.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// The path that a file of this name has, or would have.
  std::string file(std::string_view name) const { return path_ / name; }

  /// Writes a file, and any folders in its name, and gives its path.
  std::string write(std::string_view name, std::string_view text) const;
  /// Throws if there is no such file.
  std::string read(std::string_view name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace twind::tools
