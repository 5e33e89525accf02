#include "ingest/sparkplug/restamp.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "ingest/sparkplug/payload.hpp"

namespace twind::ingest::sparkplug {
namespace {

/// Which fields of a message hold its timestamp, if any, and the messages one level down.
struct Nesting {
  std::uint32_t stamp, inner;

  /// A payload has metrics, which may hold templates, which have metrics.
  static Nesting at(int depth) {
    const auto tag = [](auto field) { return static_cast<std::uint32_t>(field); };
    if (depth == 0) return {tag(PayloadField::timestamp), tag(PayloadField::metrics)};
    if (depth % 2 == 1) return {tag(MetricField::timestamp), tag(MetricField::template_value)};
    return {0, tag(TemplateField::metrics)};
  }
};

std::string restamp_message(protozero::pbf_reader fields, int depth, const Restamp& restamp) {
  using protozero::pbf_wire_type;
  const auto [stamp, inner] = Nesting::at(depth);
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const char* start = fields.data().data(); fields.next(); start = fields.data().data()) {
    if (fields.tag() == stamp && fields.has_wire_type(pbf_wire_type::varint)) {
      writer.add_uint64(stamp, restamp(fields.get_uint64()));
    } else if (fields.tag() == inner && fields.has_wire_type(pbf_wire_type::length_delimited) &&
               depth <= 2 * kDeepestTemplate) {
      writer.add_message(inner, restamp_message(fields.get_message(), depth + 1, restamp));
    } else {
      fields.skip();
      bytes.append(start, fields.data().data());
    }
  }
  return bytes;
}

}  // namespace

std::optional<std::string> restamped(std::string_view bytes, const Restamp& restamp) try {
  Payload payload;
  if (!payload.parse(bytes)) return std::nullopt;
  return restamp_message({payload.plain.data(), payload.plain.size()}, 0, restamp);
} catch (const protozero::exception&) {  // In the definition of a template, which is not parsed.
  return std::nullopt;
}

}  // namespace twind::ingest::sparkplug
