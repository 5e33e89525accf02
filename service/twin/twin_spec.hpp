#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/payload/source.hpp"
#include "sim_core/kernel/blueprint.hpp"

namespace twind {
class EquationModel;
}  // namespace twind

namespace twind::estimation {
struct FilterDesign;
}  // namespace twind::estimation

namespace twind::line {
struct Layout;
}  // namespace twind::line

namespace twind::service {

struct Aheads;
struct PresentAlarms;
struct RecurringForecasts;

/// What is published for a signal's variable during a dropout.
enum class Dropout { predict, hold, stale };

/// When a signal counts as out, and what happens then.
struct Silence {
  bool times_out = true;              ///< False for a signal that is sent only on change.
  std::optional<Duration> timeout{};  ///< By default it follows the signal's usual gap.
  Dropout dropout = Dropout::predict;
};

/// What becomes of a result that misses its deadline.
enum class RealTime { soft, firm, hard };

/// The [sync] table.
struct Sync {
  Duration buffer = std::chrono::milliseconds(100);
  Duration rollback = std::chrono::seconds(10);  ///< Unless it is stated, the least.
  bool rollback_stated = false;
  Duration backlog = std::chrono::days(8);  ///< An outage of a week, and time to catch up.
  bool backlog_stated = false;
  Duration publish = std::chrono::seconds(1);  ///< Above 0, also when `publish_each` is set.
  bool publish_each = false;
  RealTime realtime = RealTime::soft;
  Duration deadline = std::chrono::seconds(1);
  std::optional<Duration> retire = std::chrono::days(30);  ///< The silence that ends a found twin.
};

/// A twin file, loaded and checked: one asset or a fleet. Work on other threads shares in owning
/// it.
struct TwinSpec : std::enable_shared_from_this<TwinSpec> {
  std::string file;
  std::string model;  ///< As the file names it.
  std::string description;
  std::shared_ptr<const Blueprint> blueprint;

  /// What is behind the blueprint, for what studies or describes a model. No running twin looks.
  std::variant<std::shared_ptr<const estimation::FilterDesign>, std::shared_ptr<const line::Layout>>
      design;
  std::shared_ptr<const EquationModel> equations;  ///< Gives conditions their units. May be null.

  /// One asset with the file's `id`, or those of its `assets` list. Empty for a fleet whose twins
  /// appear as their messages do.
  std::vector<Asset> assets;
  bool fleet = false;  ///< Readings carry ids.
  std::optional<std::string> id_field;

  std::vector<ingest::Source> sources;  ///< One for each of the blueprint's channels.
  std::vector<Silence> silences;        ///< Likewise.
  std::optional<absl::TimeZone> zone;   ///< The top-level key, if the file has it.
  Sync sync;
  bool diagnoses = true;  ///< False where whoever runs the twin does that itself.
  std::shared_ptr<const PresentAlarms> present_alarms;            ///< Null if there are none.
  std::shared_ptr<const RecurringForecasts> recurring_forecasts;  ///< Likewise.
  std::shared_ptr<const Aheads> aheads;                           ///< Likewise.
  std::vector<std::string> alarm_names;  ///< Of a Report's alarms: the present, then the future.
  std::vector<std::string> warnings;     ///< Each with its file and line.
  std::vector<std::string> notes;        ///< Likewise, for what loading did unasked.
};

/// For what only a twin with a filter can do. Throws InputError with `refusal` for any other.
const estimation::FilterDesign& filter_of(const TwinSpec& spec,
                                          std::string_view refusal = "has no filter");

/// The state of one of the spec's twins before its first sample: the blueprint's own, with its
/// inputs interpolated and their pasts kept, its signals watched for silence and its alarms on the
/// present. The spec must outlive it.
std::unique_ptr<State> make_state(const TwinSpec& spec, const Asset& asset);

}  // namespace twind::service
