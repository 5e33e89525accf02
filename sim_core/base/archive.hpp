#pragma once

#include <array>
#include <functional>
#include <set>
#include <span>
#include <string_view>

#include "sim_core/base/record.hpp"
#include "sim_core/kernel/notice.hpp"
#include "sim_core/kernel/sample.hpp"

namespace twind {

class Blueprint;

/// What could not be taken over from a record.
struct Losses {
  std::vector<std::string> lines;   ///< For the user.
  std::set<std::string> variables;  ///< Whose settings no longer hold either.
};

/// Writes values into a Record, or reads them back, by the same calls. So a type has one function,
/// `serialise(Archive&)`, for both. The names that it uses are a stored format: add, but never
/// rename.
///
/// In reading, an absent name leaves the value as it is. A wrong type, or a number that is out of
/// range, throws InputError.
class Archive {
 public:
  explicit Archive(Record& into) : into_(&std::get<Record::Fields>(into.value)) {}
  Archive(const Record& from, Losses& losses);

  bool reading() const { return into_ == nullptr; }

  void serialise(std::string_view name, double& value);
  void serialise(std::string_view name, bool& value);
  void serialise(std::string_view name, int& value);  ///< A count, which is not negative.
  void serialise(std::string_view name, std::int64_t& value);
  void serialise(std::string_view name, std::uint64_t& value);  ///< Any 64 bits.
  void serialise(std::string_view name, Duration& value);
  void serialise(std::string_view name, std::string& value);
  void serialise(std::string_view name, Record::Numbers& values);
  void serialise(std::string_view name, Record::Wholes& values);
  void serialise(std::string_view name, Record::Words& values);
  void serialise(std::string_view name, std::vector<Time>& values);
  void serialise(std::string_view name, std::span<double> values);  ///< As many as there were.
  void serialise(std::string_view name, Notices& values);

  /// kDawn and kNever are left out, so a time may be one of them only if it starts as that one.
  void serialise(std::string_view name, Time& value);

  template <class Part>
    requires requires(Part& part, Archive& archive) { part.serialise(archive); }
  void serialise(std::string_view name, Part& part) {
    group(name, [&](Archive& inner) { part.serialise(inner); });
  }

  /// An enumerator, as its word among `words`.
  template <class Enum, std::size_t Size>
  void serialise(std::string_view name, Enum& value, const std::array<const char*, Size>& words) {
    value = static_cast<Enum>(serialise_word(name, static_cast<std::size_t>(value), words));
  }

  /// What `serialise_all` keeps goes under `name`. If there is nothing to read it is not called,
  /// and the result is false.
  bool group(std::string_view name, const std::function<void(Archive&)>& serialise_all);

  /// Items that have no names. `serialise_one` takes an Archive and an item.
  template <class Item, class SerialiseOne>
  void list(std::string_view name, std::vector<Item>& items, SerialiseOne serialise_one) {
    group(name, [&](Archive& all) {
      if (reading()) items.assign(all.from_->size(), Item());
      for (std::size_t i = 0; i < items.size(); ++i) {
        require(all.group(std::to_string(i), [&](Archive& one) { serialise_one(one, items[i]); }),
                name);
      }
    });
  }

  /// Whether what was written under `name` is what would be written now. True in writing.
  template <class Value>
  bool same(std::string_view name, const Value& now) {
    Value then = now;
    serialise(name, then);
    return !reading() || then == now;
  }

  /// In reading, the names that nothing has asked for so far.
  std::vector<std::string> unread() const;

  /// In reading, throws InputError if what was read under `name` does not make sense.
  void require(bool sound, std::string_view name) const;

  /// Only in reading.
  Losses& losses() const { return *losses_; }

 private:
  const Record* find(std::string_view name);
  std::size_t search(std::string_view name);
  template <class Value>
  void exchange(std::string_view name, Value& value);
  std::int64_t serialise_whole(std::string_view name, std::int64_t value, std::int64_t least,
                               std::int64_t most);
  std::size_t serialise_word(std::string_view name, std::size_t index,
                             std::span<const char* const> words);

  Record::Fields* into_ = nullptr;
  const Record::Fields* from_ = nullptr;
  Losses* losses_ = nullptr;
  std::vector<bool> asked_;  ///< For each of from_.
  std::size_t next_ = 0;     ///< Where to look first: names are mostly read in the order written.
  std::vector<std::size_t> by_name_;  ///< The places in from_, sorted once a search needs them.
};

/// The name under which a signal is kept, such as "sensor probe of T in degC". While that stays the
/// same, so does the meaning of its samples.
std::string stored_name(SampleKind kind, std::string_view signal, std::string_view variable,
                        std::string_view unit);
std::string stored_name(const Blueprint& blueprint, std::size_t signal);

/// Whether a stored time is one that arithmetic can safely be done on.
inline bool is_real(Time time) { return time >= Time(-kLongestDuration) && time <= kLatestTime; }

}  // namespace twind
