#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind::service {

/// Something in a store is not as it was written. The message says what, for a user.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Writes a blob field by field, the same on every machine.
class BlobWriter {
 public:
  /// Seven bits a byte, lowest first.
  void count(std::uint64_t value);
  /// Eight bytes, lowest first. So are doubles, by their bits, and times, in nanoseconds.
  void put(std::int64_t value);
  void put(double value);
  void put(Time value) { put(value.time_since_epoch().count()); }
  /// A count and the bytes.
  void put(const std::string& text);

  /// A count and the items.
  template <typename T>
  void put(const std::vector<T>& items) {
    count(items.size());
    for (const T& item : items) put(item);
  }

  /// All that was written, and then its CRC-32 as a whole number.
  std::string seal();

 private:
  std::string bytes_;
};

/// Reads what a BlobWriter wrote. Every call throws Damage rather than read past the end.
class BlobReader {
 public:
  /// Checks the CRC. `blob` must outlive the reader.
  explicit BlobReader(std::string_view blob);

  /// A count that is below `limit`.
  std::uint64_t count_below(std::uint64_t limit);
  /// A count of things still to be read, each of which takes at least a byte.
  std::size_t length() { return count_below(rest_.size()); }

  void get(std::int64_t& value);
  void get(double& value);
  void get(Time& value) { value = Time(Duration(take<std::int64_t>())); }
  void get(std::string& text);

  template <typename T>
  void get(std::vector<T>& items) {
    for (std::size_t left = length(); left > 0; --left) get(items.emplace_back());
  }

  template <typename T>
  T take() {
    T value{};
    get(value);
    return value;
  }

  /// Throws unless all has been read.
  void finish() const;

 private:
  std::string_view next(std::size_t size);

  std::string_view rest_;
};

}  // namespace twind::service
