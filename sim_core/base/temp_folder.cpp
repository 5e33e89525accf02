#include "sim_core/base/temp_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace twind {
namespace {

namespace fs = std::filesystem;

// The sticky bit marks a folder as ours, once it is locked.
constexpr mode_t kMarked = S_IRWXU | S_ISVTX;

/// A descriptor that holds the folder's lock, or -1 if another does.
int lock_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  close(descriptor);
  return -1;
}

void remove_abandoned(const fs::path& parent, std::string_view prefix) {
  std::error_code error;
  for (fs::directory_iterator each(parent, error); each != end(each); each.increment(error)) {
    const std::string name = each->path().filename();
    if (!name.starts_with(prefix) || name.size() != prefix.size() + 6) continue;
    struct stat status{};
    if (lstat(each->path().c_str(), &status) != 0 || status.st_uid != geteuid()) continue;
    if (status.st_mode != (S_IFDIR | kMarked)) continue;
    const int lock = lock_folder(*each);
    if (lock < 0) continue;
    fs::remove_all(*each, error);
    close(lock);
  }
}

}  // namespace

TempFolder::TempFolder(std::string_view prefix) {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) throw std::system_error(error, "TMPDIR names no folder for temporary files");
  remove_abandoned(parent, prefix);
  std::string pattern = parent / (std::string(prefix) + "XXXXXX");
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
  }
  path_ = pattern;
  lock_ = lock_folder(path_);
  fchmod(lock_, kMarked);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  close(lock_);
}

std::string TempFolder::write(std::string_view name, std::string_view text) const {
  const std::filesystem::path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream stream(path, std::ios::binary);
  if (!(stream << text).flush()) throw std::runtime_error("cannot write " + path.string());
  return path;
}

std::string TempFolder::read(std::string_view name) const {
  const std::ifstream stream(path_ / name, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot read " + file(name));
  std::ostringstream text;
  text << stream.rdbuf();
  return std::move(text).str();
}

}  // namespace twind
