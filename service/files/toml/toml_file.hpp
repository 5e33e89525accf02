#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/time.hpp"

namespace twind::service {

inline constexpr std::size_t kLargestTomlFile = std::size_t{4} << 20;  // bytes
inline constexpr int kDeepestToml = 32;

/// A value of a TOML file that knows where it was written. Each getter throws an InputError with
/// file, line, key and remedy if the value is of another kind.
class TomlValue {
 public:
  /// Its key in the table that holds it, and the keys from the top: "states.speed.rate".
  const std::string& key() const { return key_; }
  const std::string& path() const { return path_; }
  const Place& place() const { return place_; }

  bool is_number() const { return kind_ == Kind::number; }
  bool is_boolean() const { return kind_ == Kind::boolean; }
  bool is_string() const { return kind_ == Kind::string; }
  bool is_table() const { return kind_ == Kind::table; }
  bool is_array() const { return kind_ == Kind::array; }

  double number() const;  ///< Finite.
  bool boolean() const;
  const std::string& string() const;
  Duration duration() const;                    ///< "50ms" or a number of seconds; not negative.
  std::span<const TomlValue> entries() const;   ///< Of a table, in file order.
  std::span<const TomlValue> elements() const;  ///< Of an array.

  /// A string as it is, or any other single value as text. Integers keep all their digits.
  const std::string& text() const { return text_; }

  /// An entry of a table: null if it is absent, or for `at` an error.
  const TomlValue* find(std::string_view key) const;
  const TomlValue& at(std::string_view key) const;

  /// Refuses a table with any other key, and names the nearest of these.
  void allow_only(std::initializer_list<std::string_view> keys) const;
  void allow_only(std::span<const std::string> keys) const;

  /// A table as it is; anything else as the table that it is short for, `{ value = ... }`.
  TomlValue expanded(std::string_view key = "value") const;

  /// Throws "FILE:LINE: 'PATH' " followed by `complaint`.
  [[noreturn]] void refuse(std::string_view complaint) const;

 private:
  friend class TomlConverter;
  enum class Kind { number, boolean, string, date, table, array };

  void expect(Kind kind, std::string_view wanted) const;
  std::string shown() const;

  Kind kind_ = Kind::table;
  std::string key_, path_, text_;
  Place place_;
  double number_ = 0;
  std::vector<TomlValue> children_;
};

/// The entries of a table that may be absent.
std::span<const TomlValue> entries_of(const TomlValue& parent, std::string_view table);

/// The top table of a TOML text. Errors call it `file`.
TomlValue parse_toml(std::string_view text, const std::string& file);

/// The same from a file. `named_at` is where the user gave its path, in case it cannot be read.
TomlValue read_toml(const std::filesystem::path& path, const Place& named_at = {});

/// The bytes of such a file, unparsed.
std::string read_toml_text(const std::filesystem::path& path, const Place& named_at = {});

}  // namespace twind::service
