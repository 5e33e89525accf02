#pragma once

/// What a sample of messages or rows shows: its signals, and how a twin file would find each.

#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ingest/payload/value.hpp"
#include "sim_core/base/time.hpp"

namespace twind::survey {

inline constexpr std::size_t kMostSignals = 1'000;
inline constexpr std::size_t kMostAssets = 1'000;  ///< That are counted, for one signal.
inline constexpr std::size_t kMostTimes = 200;     ///< That show a signal's stamps and pace.
inline constexpr std::size_t kLongestName = 256;   ///< In bytes, of a field, a tag or a topic.

/// The keys of a twin file that lead to a signal's readings. An empty one is not needed.
struct Address {
  std::string topic{}, each{};
  std::string tag_field{}, tag{};  ///< An entry of `where`.
  std::string quality_field{};     ///< Another, which must be true.
  std::string field{};
  std::string id_field{};
  std::map<std::string, std::string> series{};  ///< More of `where`: tags that tell series apart.

  bool has_id_mark() const;

  auto operator<=>(const Address&) const = default;
};

/// A twin file's `time`.
struct Timing {
  enum class Kind { unsaid, field, arrival, period };

  Kind kind = Kind::unsaid;
  std::string field{}, zone{}, unit{}, order{};
  bool device_clock = false;
  std::string remark{};  ///< Why, for the reader of the file.
};

/// When a message came, and what it said the time was.
struct Sighting {
  Time arrival{};
  std::string stamp{};
  bool retained = false;
};

/// How the readings of one asset behave.
struct Behaviour {
  std::size_t count = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  double last = 0;
  double mean = 0, squares = 0;  ///< By Welford's method.
  double squared_steps = 0;
  double first_step = 0;
  bool steps_evenly = true;
  std::set<double> levels{};  ///< Up to three of its values.

  void add(double value);
};

struct Signal {
  Address address{};
  std::string name{};  ///< As the device calls it.
  std::string unit{};  ///< If the log states one apart from the name.
  Timing timing{};
  std::optional<Duration> pace{};
  bool shares_times = false;  ///< Readings often have one stamp, as those of several things do.

  std::size_t numbers = 0;
  std::size_t words = 0;  ///< Readings that were text, and no value.
  bool is_switch = true;  ///< Every reading was a word such as ON or true.
  std::set<std::string> assets{};
  std::string first_asset{};  ///< Whose `behaviour` and `sightings` these are.
  Behaviour behaviour{};
  std::vector<Sighting> sightings{};
  std::map<std::string, std::string> first_tags{};  ///< Of that asset, by field,
  std::set<std::string> varying_tags{};             ///< and those that have had another value.

  /// Whether the reading is one of the first asset's numbers.
  bool add(const std::string& asset, std::string_view text, ingest::Value value);

  /// From the times of the first asset's readings, in any order.
  void set_pace(std::vector<Time> times);
};

struct Survey {
  std::string source{};           ///< "120 messages on plant/#"
  std::vector<Signal> signals{};  ///< In the order in which they came.
  std::vector<std::string> warnings{};
  std::string question{};  ///< What the user must settle before a twin can read the log.

  /// The signal at this address, which is added if it is new. Null if there is no room, or if a
  /// twin file could not spell the address. Valid until the next call.
  Signal* find_or_add(const Address& address);

  /// After the last reading: drops what was mostly not numbers.
  void finish();

 private:
  std::map<Address, std::size_t> places_;
  bool is_full_ = false;
};

}  // namespace twind::survey
