#include "sim_core/fmi/package/unpacked_fmu.hpp"

#include <algorithm>
#include <fstream>
#include <vector>

#include <fmt/format.h>
#include <zip.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::fmi {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDescriptionFile = "modelDescription.xml";
constexpr std::string_view kPlatformOf2 = "linux64";
#ifdef __aarch64__
constexpr std::string_view kPlatformOf3 = "aarch64-linux";
#else
constexpr std::string_view kPlatformOf3 = "x86_64-linux";
#endif

using Zip = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Zip open_zip(const fs::path& path) {
  int code = 0;
  Zip zip(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (zip) return zip;
  if (code == ZIP_ER_NOENT) throw InputError({path}, "there is no such file; check the path");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw InputError({path}, fmt::format("cannot be read as an FMU, which is a zip archive: {}; "
                                       "copy or export it again",
                                       reason));
}

/// Counts the bytes as they come, since the sizes that an archive declares may be false. A link
/// becomes a plain file, so nothing is ever written through one.
void extract(zip_t* zip, zip_uint64_t index, const fs::path& to, const Place& place,
             std::uint64_t& total) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> from(zip_fopen_index(zip, index, 0),
                                                                zip_fclose);
  const auto refuse = [&](std::string_view reason) {
    throw InputError(
        place, fmt::format("{} cannot be unpacked: {}", in_quotes(to.filename().string()), reason));
  };
  if (!from) refuse(zip_strerror(zip));
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  std::ofstream file(to, std::ios::binary);
  std::vector<char> buffer(std::size_t{1} << 16U);
  while (const zip_int64_t count = zip_fread(from.get(), buffer.data(), buffer.size())) {
    if (count < 0) refuse(fmt::format("{}; copy the FMU again", zip_file_strerror(from.get())));
    total += static_cast<std::uint64_t>(count);
    if (total > kLargestUnpacked)
      refuse(fmt::format("the FMU is past the limit of {} MiB", kLargestUnpacked >> 20U));
    file.write(buffer.data(), count);
  }
  if (!file.flush()) refuse("it cannot be written; set TMPDIR to a folder with room");
}

}  // namespace

UnpackedFmu::UnpackedFmu(const fs::path& archive) : name_(archive), folder_("twind-fmu-") {
  const Zip zip = open_zip(archive);
  const zip_int64_t entries = zip_get_num_entries(zip.get(), 0);
  if (entries > kMostZipEntries) {
    throw InputError({name_},
                     fmt::format("holds {} files, past the limit of {}", entries, kMostZipEntries));
  }
  std::uint64_t total = 0;
  for (zip_uint64_t index = 0; index < static_cast<zip_uint64_t>(entries); ++index) {
    const char* written = zip_get_name(zip.get(), index, 0);
    std::string name = written == nullptr ? "" : written;
    std::ranges::replace(name, '\\', '/');
    const fs::path path = fs::path(name).lexically_normal();
    const std::vector<std::string> parts(path.begin(), path.end());
    if (path.is_absolute() || std::ranges::count(parts, "..") > 0) {
      throw InputError({name_}, fmt::format("holds the path {}, which leads out of its folder; "
                                            "do not trust this FMU",
                                            in_quotes(name)));
    }
    if (!path.has_filename()) continue;
    const bool is_binary = parts.size() > 2 && parts[0] == "binaries";
    if (is_binary) platforms_.insert(parts[1]);
    const bool is_ours = is_binary && (parts[1] == kPlatformOf2 || parts[1] == kPlatformOf3);
    if (is_ours || parts[0] == "resources" || path == kDescriptionFile)
      extract(zip.get(), index, folder() / path, {name_}, total);
  }
}

std::string UnpackedFmu::model_description() const {
  if (fs::is_regular_file(folder() / kDescriptionFile)) return folder_.read(kDescriptionFile);
  throw InputError({name_}, fmt::format("is no FMU: it has no {} at its top", kDescriptionFile));
}

fs::path UnpackedFmu::binary(int fmi_version, const std::string& identifier) const {
  const fs::path inner = fs::path("binaries") / (fmi_version == 2 ? kPlatformOf2 : kPlatformOf3) /
                         fs::path(identifier + ".so").filename();
  if (fs::is_regular_file(folder() / inner)) return folder() / inner;
  const std::string others = fmt::format("{}", fmt::join(platforms_, ", "));
  throw InputError(
      {name_}, fmt::format("has no binary for Linux on this machine: {} is missing, and it has {}; "
                           "export it on Linux, or compile its sources with `fmpy compile`",
                           in_quotes(inner.string()),
                           others.empty() ? "none at all" : "binaries for " + in_quotes(others)));
}

}  // namespace twind::fmi
