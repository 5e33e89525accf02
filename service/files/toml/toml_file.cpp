#include "service/files/toml/toml_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <toml++/toml.h>

#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// toml++ recurses once for each dot of a key, with no limit. Expressions have many dots too, but
/// with operators between them.
void refuse_endless_keys(std::string_view text, const std::string& file) {
  constexpr int kMostDots = 500;
  constexpr std::string_view kBreaks = "\n=,+*/(";
  long line = 1;
  int dots = 0;
  for (const char c : text) {
    if (c == '\n') ++line;
    if (kBreaks.find(c) != std::string_view::npos) dots = 0;
    if (c != '.' || ++dots <= kMostDots) continue;
    throw InputError({file, line}, fmt::format("more than {} dots in a row of keys or text; "
                                               "break it up",
                                               kMostDots));
  }
}

}  // namespace

/// Copies a tree of toml++ into one of TomlValue.
class TomlConverter {
 public:
  static void fill(TomlValue& value, const toml::node& node, int depth) {
    if (depth > kDeepestToml) {
      value.refuse(fmt::format("is nested more than {} deep; flatten it", kDeepestToml));
    }
    if (const auto* table = node.as_table()) return fill_table(value, *table, depth);
    if (const auto* array = node.as_array()) return fill_array(value, *array, depth);
    fill_single(value, node);
  }

  static TomlValue top(const toml::table& table, const std::string& file) {
    TomlValue value;
    value.place_.file = file;
    fill(value, table, 0);
    return value;
  }

 private:
  using Kind = TomlValue::Kind;

  static TomlValue& add_child(TomlValue& parent, std::string path, const toml::node& node) {
    TomlValue& child = parent.children_.emplace_back();
    child.path_ = std::move(path);
    child.place_ = {parent.place_.file, node.source().begin.line};
    return child;
  }

  static void fill_table(TomlValue& value, const toml::table& table, int depth) {
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, node] : table) entries.emplace_back(&key, &node);
    std::ranges::sort(entries, {}, [](const auto& entry) {
      const toml::source_position& at = entry.second->source().begin;
      return std::pair(at.line, at.column);
    });
    const std::string prefix = value.path_.empty() ? "" : value.path_ + ".";
    for (const auto& [key, node] : entries) {
      TomlValue& child = add_child(value, prefix + std::string(key->str()), *node);
      child.key_ = key->str();
      fill(child, *node, depth + 1);
    }
  }

  static void fill_array(TomlValue& value, const toml::array& array, int depth) {
    value.kind_ = Kind::array;
    for (const toml::node& node : array) fill(add_child(value, value.path_, node), node, depth + 1);
  }

  static void fill_single(TomlValue& value, const toml::node& node) {
    const auto set = [&](Kind kind, double number, std::string text) {
      value.kind_ = kind;
      value.number_ = number;
      value.text_ = std::move(text);
    };
    if (const auto* text = node.as_string()) return set(Kind::string, 0, text->get());
    if (const auto* flag = node.as_boolean()) {
      return set(Kind::boolean, flag->get() ? 1 : 0, flag->get() ? "true" : "false");
    }
    if (const auto* whole = node.as_integer()) {
      return set(Kind::number, static_cast<double>(whole->get()), fmt::format("{}", whole->get()));
    }
    if (const auto* real = node.as_floating_point()) {
      return set(Kind::number, real->get(), fmt::format("{}", real->get()));
    }
    std::ostringstream date;
    date << toml::toml_formatter(node);
    set(Kind::date, 0, date.str());
  }
};

TomlValue parse_toml(std::string_view text, const std::string& file) {
  // toml++ skips the byte-order mark of UTF-8 by itself.
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw InputError({file}, "the file is in UTF-16; save it as UTF-8");
  }
  refuse_endless_keys(text, file);
  try {
    return TomlConverter::top(toml::parse(text), file);
  } catch (const toml::parse_error& error) {
    const toml::source_position& at = error.source().begin;
    std::string reason(error.description());
    std::ranges::replace_if(reason, [](unsigned char c) { return c < ' '; }, ' ');
    throw InputError({file, at.line},
                     fmt::format("not valid TOML at column {} ({}); write key = value, with text "
                                 "and durations in quotes",
                                 at.column, reason));
  }
}

std::string read_toml_text(const std::filesystem::path& path, const Place& named_at) {
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> block{}; stream && text.size() <= kLargestTomlFile;) {
    stream.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(stream.gcount()));
  }
  if (text.size() > kLargestTomlFile) {
    throw InputError({path.string()}, fmt::format("the file is larger than {} MiB; is it really a "
                                                  "model or twin file?",
                                                  kLargestTomlFile >> 20));
  }
  if (!stream.eof()) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError(named_at, fmt::format("cannot read {}: {}; give the path of a TOML file",
                                           in_quotes(path.string()), reason));
  }
  // TOML itself knows only LF and CR LF.
  return absl::StrReplaceAll(text, {{"\r\r\n", "\r\n"}, {"\r\n", "\r\n"}, {"\r", "\n"}});
}

TomlValue read_toml(const std::filesystem::path& path, const Place& named_at) {
  return parse_toml(read_toml_text(path, named_at), path.string());
}

}  // namespace twind::service
