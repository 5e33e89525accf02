#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "sim_core/kernel/blueprint.hpp"
#include "sim_core/line/gauges.hpp"

namespace twind::line {

/// What a sample acts on.
struct Handle {
  enum class Kind { mode, cycle, gap, capacity, count, length, launch, reset };

  Kind kind = Kind::mode;
  std::uint32_t index = 0;  ///< Of the machine, source or queue.
  std::string name{};

  /// Of a cycle, a gap or a capacity; kNoValue for any other kind.
  double value_on(const Floor& floor) const;
};

/// A production line as a kind of twin. Its first channels are the machines' statuses, whose
/// values are Modes.
class LineBlueprint : public Blueprint {
 public:
  /// Without a seed, each twin's is a hash of its id.
  explicit LineBlueprint(Layout layout, std::optional<std::uint64_t> seed = {});

  /// Adds a channel for a machine's `count` or a queue's `length`. Throws InputError for any other.
  void add_sensor(const std::string& name, const std::string& measures, const Place& place);

  std::unique_ptr<State> make_state(const Asset& asset) const override;
  Sample setting(const std::string& name, const std::variant<double, std::string>& value,
                 Time time) const override;
  Sample reset(Time time) const override;
  std::optional<Sample> launch(Time time) const override;

  const Layout& layout() const { return layout_; }
  const std::vector<Gauge>& gauges() const { return gauges_; }
  const std::vector<Handle>& settings() const { return settings_; }
  const Handle& handle(const Sample& sample) const {
    return (sample.kind == SampleKind::setting ? settings_ : signals_)[sample.signal];
  }

  /// Puts a status, or a setting other than a launch or a reset, into effect.
  void apply(const Sample& sample, Floor& floor) const;

  absl::TimeZone zone;  ///< Of `hour` in a watch.

 private:
  std::size_t quantity(const std::string& name) const;
  double setting_value(const Handle& handle, const std::variant<double, std::string>& value) const;

  Layout layout_;
  std::optional<std::uint64_t> seed_;
  std::vector<Gauge> gauges_;
  std::vector<Handle> settings_, signals_;
};

}  // namespace twind::line
