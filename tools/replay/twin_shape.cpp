#include "tools/replay/twin_shape.hpp"

#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "ingest/logs/csv_table.hpp"
#include "ingest/payload/field_path.hpp"
#include "sim_core/base/text.hpp"

namespace twind::tools {
namespace {

using Payload = nlohmann::ordered_json;

/// A step of a pointer becomes a key, even if it is a number: `field` finds it there as well.
void put_at(Payload& payload, const ingest::FieldPath& path, Payload value) {
  Payload* place = &payload;
  for (const ingest::FieldPath::Step& step : path.steps()) {
    if (!place->is_object()) *place = Payload::object();
    place = &(*place)[step.key];
  }
  *place = std::move(value);
}

class TwinShape {
 public:
  TwinShape(std::span<const std::string> columns, const ReplayOptions& options) {
    for (const std::string& column : columns) {
      columns_[column] = column;
      columns_.try_emplace(lower_case(column), column);
    }
    add(options.id_field);
    for (const ingest::Source& source : options.sources) {
      add(source.field);
      for (const ingest::Condition& condition : source.where) add(condition.field);
      copies_.try_emplace(source.time.field, "timestamp");
      if (!source.each.empty()) arrays_.insert(source.each);
    }
  }

  std::string operator()(const std::string& flat) const {
    const Payload row = Payload::parse(flat);
    Payload element = row;
    for (const auto& [field, column] : copies_) {
      if (row.contains(column)) put_at(element, ingest::FieldPath(field), row[column]);
    }
    Payload message = element;
    for (const std::string& each : arrays_)
      put_at(message, ingest::FieldPath(each), Payload::array({element}));
    return message.dump();
  }

 private:
  void add(const std::string& field) {
    for (const std::string& name :
         {field, ingest::last_part(field), lower_case(ingest::last_part(field))}) {
      const auto column = columns_.find(name);
      if (column == columns_.end()) continue;
      if (column->second != field || field.starts_with('/'))
        copies_.try_emplace(field, column->second);
      return;
    }
  }

  std::map<std::string, std::string> columns_;  ///< By their names, also in lower case.
  std::map<std::string, std::string> copies_;   ///< The column for each field.
  std::set<std::string> arrays_;
};

}  // namespace

MessageStream shaped_for_twin(MessageStream rows, std::span<const std::string> columns,
                              const ReplayOptions& options) {
  if (options.sources.empty()) return rows;
  return [rows = std::move(rows), shape = TwinShape(columns, options)] {
    std::optional<ingest::Message> message = rows();
    if (message) message->payload = shape(message->payload);
    return message;
  };
}

}  // namespace twind::tools
