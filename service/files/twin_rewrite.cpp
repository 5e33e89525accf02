#include "service/files/twin_rewrite.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr std::string_view kRemarkSign = "# fit: ";

std::string toml_string(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

std::string dotted_key(std::span<const std::string> keys) {
  constexpr std::string_view kBare = "abcdefghijklmnopqrstuvwxyz0123456789_-";
  std::string path;
  for (const std::string& key : keys) {
    if (!path.empty()) path += '.';
    const bool bare = !key.empty() && lower_case(key).find_first_not_of(kBare) == std::string::npos;
    path += bare ? key : toml_string(key);
  }
  return path;
}

/// A TOML text and its tree. Each change parses the text anew, and ends the life of all nodes.
class TomlDraft {
 public:
  explicit TomlDraft(std::string_view text)
      : text_(text),
        newline_(text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n"),
        top_(toml::parse(text_)) {}

  const std::string& text() const { return text_; }

  /// The number that an edit is about, also in its short form. Null if there is none yet.
  const toml::node* number_of(const TwinEdit& edit) const {
    const auto entry = top_[edit.table][edit.name];
    return entry.is_number() && edit.key == "value" ? entry.node() : entry[edit.key].node();
  }

  void apply(const TwinEdit& edit) {
    const std::string number = edit.toml.empty() ? fmt::format("{}", edit.value) : edit.toml;
    const auto entry = top_[edit.table][edit.name];
    if (const toml::node* old = number_of(edit)) return replace(*old, number);
    if (entry.is_number()) {
      const auto [begin, end] = extent(*entry.node());
      return replace(*entry.node(),
                     fmt::format("{{ value = {}, {} = {} }}", text_.substr(begin, end - begin),
                                 edit.key, number));
    }
    const std::array keys{edit.table, edit.name, edit.key};
    if (entry) return add(keys, number);
    add(std::span(keys).first(2),
        edit.key == "value" ? number : fmt::format("{{ {} = {} }}", edit.key, number));
  }

  /// Ends a line with this remark, or with none, in place of an earlier one.
  void remark(std::size_t line, std::string words) {
    const std::size_t old = text_.find(kRemarkSign, line_start(line));
    if (old < line_end(line)) {
      const std::size_t begin = text_.find_last_not_of(" \t", old - 1) + 1;
      splice_comment(begin, line_end(line), "");
    }
    if (words.empty()) return;
    std::ranges::replace_if(words, [](unsigned char c) { return c < ' '; }, ' ');
    splice_comment(line_end(line), line_end(line), fmt::format("  {}{}", kRemarkSign, words));
  }

 private:
  std::size_t line_start(std::size_t line) const {
    std::size_t at = text_.starts_with("\xef\xbb\xbf") ? 3 : 0;
    while (--line > 0) at = text_.find('\n', at) + 1;
    return at;
  }

  std::size_t line_end(std::size_t line) const {
    return std::min(text_.find_first_of("\r\n", line_start(line)), text_.size());
  }

  /// toml++ counts columns in code points.
  std::size_t offset(const toml::source_position& position) const {
    std::size_t at = line_start(position.line);
    for (std::size_t column = 1; column < position.column && at < text_.size(); ++column) {
      ++at;
      while ((static_cast<unsigned char>(text_[at]) & 0xc0U) == 0x80U) ++at;
    }
    return at;
  }

  std::pair<std::size_t, std::size_t> extent(const toml::node& node) const {
    return {offset(node.source().begin), offset(node.source().end)};
  }

  bool opens_with(const toml::node& node, char sign) const {
    return text_[offset(node.source().begin)] == sign;
  }

  /// The last line that belongs to a table, leaving out those under headers of their own.
  std::size_t last_line(const toml::table& table) const {
    std::size_t last = &table == &top_ ? 1 : table.source().begin.line;
    for (const auto& [key, node] : table) {
      const bool is_section = node.is_table() && opens_with(node, '[');
      const bool is_dotted = node.is_table() && !is_section && !opens_with(node, '{');
      if (is_section) continue;
      last = std::max<std::size_t>(
          last, is_dotted ? last_line(*node.as_table()) : node.source().end.line);
    }
    return last;
  }

  /// A table that is only mentioned on the way to another, as `a` in [a.b], shares its place.
  bool has_header(const toml::table& table) const {
    return opens_with(table, '[') && !holds_one_at(table, table.source().begin);
  }

  static bool holds_one_at(const toml::table& table, const toml::source_position& position) {
    return std::ranges::any_of(table, [&](const auto& entry) {
      const toml::table* inner = entry.second.as_table();
      return inner != nullptr &&
             (inner->source().begin == position || holds_one_at(*inner, position));
    });
  }

  /// Adds the last of `keys` to the table that the others lead to. If that table is made of dotted
  /// keys, so is the new one, from the nearest braces or header.
  void add(std::span<const std::string> keys, const std::string& value) {
    const toml::table* table = &top_;
    const toml::table* home = &top_;
    std::span<const std::string> rest = keys;
    for (std::size_t k = 0; table != nullptr && k + 1 < keys.size(); ++k) {
      table = (*table)[keys[k]].as_table();
      if (table != nullptr && !opens_with(*table, '{') && !opens_with(*table, '[')) continue;
      home = table != nullptr && (opens_with(*table, '{') || has_header(*table)) ? table : nullptr;
      rest = keys.subspan(k + 1);
    }
    const std::string pair = fmt::format("{} = {}", dotted_key(rest), value);
    if (home == nullptr) {
      const std::string header = dotted_key(keys.first(keys.size() - rest.size()));
      splice(text_.size(), text_.size(),
             fmt::format("{0}{1}[{2}]{1}{3}{1}", text_.ends_with('\n') ? "" : newline_, newline_,
                         header, pair));
    } else if (home != &top_ && opens_with(*home, '{')) {
      const std::size_t brace = text_.rfind('}', extent(*home).second - 1);
      splice(text_.find_last_not_of(" \t", brace - 1) + 1, brace,
             fmt::format("{} {} ", home->empty() ? "" : ",", pair));
    } else {
      const std::size_t end = line_end(last_line(*home));
      splice(end, end, newline_ + pair);
    }
  }

  void replace(const toml::node& node, const std::string& with) {
    const auto [begin, end] = extent(node);
    splice(begin, end, with);
  }

  void splice(std::size_t begin, std::size_t end, const std::string& with) {
    top_ = toml::parse(text_.replace(begin, end - begin, with));
  }

  /// Does nothing where the place turns out to be inside a string.
  void splice_comment(std::size_t begin, std::size_t end, const std::string& with) {
    std::string changed = text_;
    try {
      if (toml::parse(changed.replace(begin, end - begin, with)) != top_) return;
    } catch (const toml::parse_error&) {
      return;
    }
    splice(begin, end, with);
  }

  std::string text_;
  std::string newline_;
  toml::table top_;
};

/// Remarks that share a line each say what they are about.
std::string joined_remarks(const std::vector<const TwinEdit*>& edits) {
  std::vector<std::string> remarks;
  for (const TwinEdit* edit : edits) {
    if (edit->remark.empty()) continue;
    const std::string& subject = edit->key == "value" ? edit->name : edit->key;
    remarks.push_back(edits.size() == 1 ? edit->remark
                                        : fmt::format("{} {}", subject, edit->remark));
  }
  return fmt::format("{}", fmt::join(remarks, "; "));
}

}  // namespace

std::string rewrite_twin(std::string_view text, std::span<const TwinEdit> edits) {
  TomlDraft draft(text);
  for (const TwinEdit& edit : edits) draft.apply(edit);

  std::map<std::size_t, std::vector<const TwinEdit*>> lines;
  for (const TwinEdit& edit : edits) {
    const toml::node* number = draft.number_of(edit);
    if (number == nullptr) throw std::logic_error("a new value did not reach the twin file");
    lines[number->source().begin.line].push_back(&edit);
  }
  for (const auto& [line, its_edits] : lines) draft.remark(line, joined_remarks(its_edits));
  return draft.text();
}

std::vector<std::string> overridden_edits(const Asset& asset, std::span<const TwinEdit> edits) {
  std::vector<std::string> warnings;
  for (const TwinEdit& edit : edits) {
    const auto own = asset.parameters.find(edit.name);
    if (edit.table != "parameters" || edit.key != "value" || own == asset.parameters.end() ||
        own->second == edit.value) {
      continue;
    }
    warnings.push_back(
        fmt::format("the list of assets gives {} its own {} of {}, which wins over the twin file; "
                    "write {} there",
                    in_quotes(asset.id), in_quotes(edit.name), own->second, edit.value));
  }
  return warnings;
}

}  // namespace twind::service
