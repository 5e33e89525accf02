#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "service/files/toml_file.hpp"
#include "service/files/twin_file.hpp"
#include "sim_core/units/unit.hpp"

namespace twind::service {

inline constexpr std::size_t kMostSignals = 10'000;

/// Reads the keys that a signal has in any kind of twin: where it is found, and when it is out.
class SignalCollector {
 public:
  /// Takes the top-level `topic`, `time`, `zone` and `decimal` as defaults. `spec` must outlive
  /// this.
  SignalCollector(const TomlValue& file, TwinUse use, TwinSpec& spec);

  /// Adds a Source and a Silence to the spec. `own_keys` are those that the caller reads.
  void add(const TomlValue& entry, SampleKind kind, std::initializer_list<std::string> own_keys);

  /// Converts the readings of the signal added last, after its own scale and offset.
  void convert_last(const Conversion& conversion);

  /// The stated timeout of the signal added last. kLongestDuration if it never times out.
  std::optional<Duration> last_timeout() const;

  absl::TimeZone zone() const { return stamps_.zone; }

  /// Where each signal is written.
  const std::vector<Place>& places() const { return places_; }

 private:
  ingest::Source read_source(const TomlValue& entry) const;
  Silence read_silence(const TomlValue& entry, SampleKind kind);

  TwinUse use_;
  TwinSpec& spec_;
  ingest::StampFormat stamps_;  ///< With nothing but the top-level `zone`.
  ingest::Source defaults_;
  std::vector<Place> places_;
};

}  // namespace twind::service
