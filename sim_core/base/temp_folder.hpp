#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace twind {

/// A new, private folder that is removed with all it holds. It is locked meanwhile, and those with
/// the same prefix that a killed process has left are removed when the next is made.
class TempFolder {
 public:
  explicit TempFolder(std::string_view prefix = "twind-temp-");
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
  int lock_ = -1;
};

}  // namespace twind
