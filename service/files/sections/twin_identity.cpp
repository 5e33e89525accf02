#include "service/files/sections/twin_identity.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "ingest/payload/decoder.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "service/files/csv_keys.hpp"
#include "service/files/sections/twin_assets.hpp"
#include "service/files/sections/twin_time.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

std::string read_id(const TomlValue& value) {
  const std::string& id = value.is_number() ? value.text() : value.string();
  if (ingest::has_id(id)) value.refuse("cannot hold {id}; for a fleet, leave `id` out");
  if (!ingest::valid_id(id))
    value.refuse(fmt::format("cannot be {}; {}", in_quotes(id), ingest::kIdHelp));
  return id;
}

std::string read_id_field(const TomlValue& table) {
  table.allow_only({"field"});
  const TomlValue& field = table.at("field");
  if (ingest::has_id(field.string()))
    field.refuse("cannot hold {id}; name the field whose value is the id");
  return read_field(field);
}

std::string default_id(const std::filesystem::path& path, TwinUse use) {
  std::string stem = path.stem();
  if (use != TwinUse::broker && ingest::valid_id(stem)) return stem;
  throw InputError({path, 1},
                   R"(`id` is missing; write id = "motor1", or for a fleet put {id} in the topic)");
}

bool gives_id(const ingest::Source& source) { return ingest::has_id(source); }

void require_ids(std::span<const ingest::Source> sources, std::span<const Place> places) {
  const auto without = std::ranges::find_if_not(sources, gives_id);
  if (without == sources.end()) return;
  throw InputError(places[static_cast<std::size_t>(without - sources.begin())],
                   "this signal does not say which asset of the fleet it belongs to; put {id} in "
                   "its `topic`, `field` or `where`");
}

}  // namespace

void fill_ids(ingest::Source& source, std::string_view id) {
  for (std::string* pattern : {&source.topic, &source.field, &source.each, &source.time.field}) {
    *pattern = ingest::fill_id(*pattern, id);
  }
  for (ingest::Condition& condition : source.where) {
    condition.field = ingest::fill_id(condition.field, id);
    if (auto* text = std::get_if<std::string>(&condition.equals))
      *text = ingest::fill_id(*text, id);
  }
}

void read_identity(const TomlValue& file, const std::filesystem::path& path, TwinUse use,
                   std::span<const Place> places, std::span<const Adjustable> adjustables,
                   TwinSpec& spec) {
  const TomlValue* id = file.find("id");
  const TomlValue* assets = file.find("assets");
  spec.fleet = id ? id->is_table() : std::ranges::any_of(spec.sources, gives_id);
  if (spec.fleet) {
    if (id) spec.id_field = read_id_field(*id);
    if (!id && use == TwinUse::broker) require_ids(spec.sources, places);
    if (assets)
      spec.assets = read_assets(*assets, path.parent_path(), adjustables, read_decimal_mark(file));
    return;
  }
  if (assets) {
    assets->refuse("lists a fleet, but this is one twin; leave `id` out and put {id} in the topic");
  }
  spec.assets = {{id ? read_id(*id) : default_id(path, use)}};
  for (ingest::Source& source : spec.sources) fill_ids(source, spec.assets.front().id);
}

}  // namespace twind::service
