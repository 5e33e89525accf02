#include "service/files/twin_file.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/format.h>

#include "estimation/filter/filter_blueprint.hpp"
#include "service/files/models/bundled_models.hpp"
#include "service/files/models/line_file.hpp"
#include "service/files/models/model_file.hpp"
#include "service/files/sections/twin_ahead.hpp"
#include "service/files/sections/twin_alarms.hpp"
#include "service/files/sections/twin_equations.hpp"
#include "service/files/sections/twin_identity.hpp"
#include "service/files/sections/twin_line.hpp"
#include "service/files/sections/twin_sync.hpp"
#include "service/files/sections/twin_tunings.hpp"

namespace twind::service {
namespace {

bool looks_like_a_model(const TomlValue& file) {
  const auto has_rate = [](const TomlValue& state) {
    return state.is_table() && state.find("rate") != nullptr;
  };
  return file.find("outputs") || file.find("fields") || file.find("kind") ||
         std::ranges::any_of(entries_of(file, "states"), has_rate);
}

void check_equation_keys(const TomlValue& file) {
  file.allow_only({"model", "id", "assets", "topic", "time", "zone", "decimal", "parameters",
                   "states", "inputs", "sensors", "sync", "alarms", "forecasts", "advice", "faults",
                   "show"});
}

void check_top_level(const TomlValue& file, const Place& top) {
  if (file.find("model")) return;
  if (looks_like_a_model(file)) {
    throw InputError(top,
                     "this is a model file, not a twin file; write a twin file that names it in "
                     "`model` and lists its [inputs] and [sensors]");
  }
  check_equation_keys(file);  // It may be misspelt.
  throw InputError(
      top, R"(`model` is missing; put model = "dc_motor", or a file's path, above the tables)");
}

void collect_words(const TomlValue& value, std::set<std::string_view>& words) {
  words.insert({value.key(), value.is_string() ? std::string_view(value.string()) : ""});
  if (!value.is_table() && !value.is_array()) return;
  for (const TomlValue& inner : value.is_table() ? value.entries() : value.elements())
    collect_words(inner, words);
}

/// Each of its keys and strings, once.
std::string words_of(const TomlValue& file) {
  std::set<std::string_view> words;
  collect_words(file, words);
  return fmt::format("{}", fmt::join(words, "\n"));
}

}  // namespace

bool is_twin_file(const std::string& name) {
  std::error_code error;
  if (find_bundled_model(name) || is_fmu(name) || !std::filesystem::is_regular_file(name, error))
    return false;
  const TomlValue file = read_toml(name);
  return file.find("model") || file.find("sensors");
}

std::shared_ptr<const TwinSpec> load_twin(const std::filesystem::path& path, TwinUse use) {
  return parse_twin(read_toml_text(path), path, use);
}

std::shared_ptr<const TwinSpec> parse_twin(std::string_view text, const std::filesystem::path& path,
                                           TwinUse use) {
  const TomlValue file = parse_toml(text, path.string());
  check_top_level(file, {path, 1});
  auto spec = std::make_shared<TwinSpec>();
  spec->file = path;
  spec->model = file.at("model").string();
  if (auto layout = load_line(spec->model, path.parent_path(), file.at("model").place())) {
    read_line_twin(file, use, std::move(*layout), *spec);
    return spec;
  }
  check_equation_keys(file);
  const auto written =
      load_model(spec->model, path.parent_path(), file.at("model").place(), words_of(file));
  if (const std::string reason = written->why_forward_only(); !reason.empty())
    file.at("model").refuse("runs only in `twind simulate`, by itself: " + reason);
  const TomlValue* show = file.find("show");
  for (const TomlValue& name : show ? show->elements() : std::span<const TomlValue>())
    find_variable(*written, name.string(), {Role::state, Role::output}, name);
  spec->description = written->description();

  SignalCollector signals(file, use, *spec);
  const auto model = model_for_twin(file, written, use != TwinUse::study);
  spec->equations = model->equations();
  const estimation::FilterSettings settings = read_filter_settings(file, model, signals);
  std::ranges::copy(settings.model->notes(), std::back_inserter(spec->notes));
  std::ranges::copy(settings.model->warnings(), std::back_inserter(spec->warnings));
  read_identity(file, path, use, signals.places(), adjustables_of(*model), *spec);
  if (file.find("zone")) spec->zone = signals.zone();
  read_aheads(file, settings, signals, *spec);
  spec->sync = read_sync(file, Sync{});
  std::ranges::move(idle_inputs(file, settings, spec->assets), std::back_inserter(spec->warnings));
  const auto design = std::make_shared<const estimation::FilterDesign>(settings);
  spec->design = design;
  spec->blueprint = estimation::make_filter_blueprint(design);
  read_alarms(file, spec->equations.get(), settings.zone, *spec);
  return spec;
}

}  // namespace twind::service
