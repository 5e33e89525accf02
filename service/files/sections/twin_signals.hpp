#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "service/files/toml/toml_file.hpp"
#include "service/files/twin_file.hpp"
#include "sim_core/dynamics/model.hpp"
#include "sim_core/units/unit.hpp"

namespace twind::service {

inline constexpr std::size_t kMostSignals = 10'000;

/// From the `unit` of a signal, if it has one, to that of its variable. Throws InputError.
Conversion conversion_to(const Variable& variable, const TomlValue* unit);

/// Converts a source's readings, after its own scale and offset.
void convert(ingest::Source& source, const Conversion& conversion);

/// Reads the keys that a signal has in any kind of twin: where it is found, and when it is out.
class SignalCollector {
 public:
  /// Takes the top-level `topic`, `time`, `zone` and `decimal` as defaults. `spec` must outlive
  /// this.
  SignalCollector(const TomlValue& file, TwinUse use, TwinSpec& spec);

  /// Adds a Source and a Silence to the spec. `own_keys` are those that the caller reads.
  void add(const TomlValue& entry, SampleKind kind, std::initializer_list<std::string> own_keys,
           bool has_stand_in = false);

  void convert_last(const Conversion& conversion) { convert(spec_.sources.back(), conversion); }

  /// Gives each signal that was added with no topic, as one with a stand-in may be, the way in of
  /// another.
  void lend_topics();

  /// The keys of an `ahead` that say where in its file or messages an input's future is.
  ingest::Source read_future_source(const TomlValue& ahead, const std::string& input) const;

  /// The stated timeout of the signal added last. kLongestDuration if it never times out.
  std::optional<Duration> last_timeout() const;

  /// Whether its silence means that it is unchanged.
  bool last_is_by_exception() const;

  absl::TimeZone zone() const { return stamps_.zone; }

  /// Where each signal is written.
  const std::vector<Place>& places() const { return places_; }

 private:
  ingest::Source read_source(const TomlValue& entry, ingest::Source source) const;
  Silence read_silence(const TomlValue& entry, SampleKind kind);

  TwinUse use_;
  TwinSpec& spec_;
  ingest::StampFormat stamps_;  ///< With nothing but the top-level `zone`.
  ingest::Source defaults_;
  std::vector<Place> places_;
  std::vector<std::size_t> without_topic_;
};

}  // namespace twind::service
