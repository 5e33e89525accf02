#include "ingest/sparkplug/payload.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <protozero/pbf_message.hpp>
#include <zlib.h>

#include "ingest/payload/json_document.hpp"

namespace twind::ingest::sparkplug {
namespace {

using protozero::pbf_message;
using protozero::pbf_wire_type;

// 192 is good. As in OPC, the codes just above it are kinds of good.
constexpr std::uint64_t kFirstGoodQuality = 192, kLastGoodQuality = 255;

// The getters do not check a field's wire type, so each case names it.
constexpr std::uint32_t varint(auto field) {
  return protozero::tag_and_type(field, pbf_wire_type::varint);
}
constexpr std::uint32_t delimited(auto field) {
  return protozero::tag_and_type(field, pbf_wire_type::length_delimited);
}

std::string_view bytes_of(protozero::pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

bool is_good(pbf_message<PropertyField> quality) {
  while (quality.next()) {
    const std::uint32_t field = quality.tag_and_type();
    if (field == varint(PropertyField::int_value) || field == varint(PropertyField::long_value)) {
      const std::uint64_t code = quality.get_uint64();
      return code >= kFirstGoodQuality && code <= kLastGoodQuality;
    }
    quality.skip();
  }
  return true;
}

bool has_good_quality(const pbf_message<PropertySetField>& properties) {
  auto keys = properties, values = properties;
  while (keys.next(PropertySetField::keys, pbf_wire_type::length_delimited) &&
         values.next(PropertySetField::values, pbf_wire_type::length_delimited)) {
    if (absl::EqualsIgnoreCase(std::string(bytes_of(keys)), "quality")) {
      return is_good(values.get_message());
    }
    values.skip();
  }
  return true;
}

/// False for a field that is no value.
bool read_value(pbf_message<MetricField>& fields, Metric& metric) {
  using enum MetricField;
  switch (fields.tag_and_type()) {
    case varint(int_value):
    case varint(long_value):
      metric.holds = Metric::Holds::whole;
      metric.whole = fields.get_uint64();
      return true;
    case varint(boolean_value):
      metric.holds = Metric::Holds::float64;
      metric.real = fields.get_uint64() != 0 ? 1 : 0;
      return true;
    case protozero::tag_and_type(float_value, pbf_wire_type::fixed32):
      metric.holds = Metric::Holds::float32;
      metric.real = fields.get_float();
      return true;
    case protozero::tag_and_type(double_value, pbf_wire_type::fixed64):
      metric.holds = Metric::Holds::float64;
      metric.real = fields.get_double();
      return true;
    case delimited(string_value):
      metric.holds = Metric::Holds::text;
      metric.text = bytes_of(fields);
      return true;
    case delimited(bytes_value):
    case delimited(dataset_value):
      metric.holds = Metric::Holds::other;
      fields.skip();
      return true;
    default:
      return false;
  }
}

/// Gives the members, if it is a template.
pbf_message<TemplateField> read_fields(pbf_message<MetricField> fields, Metric& metric) {
  using enum MetricField;
  pbf_message<TemplateField> members;
  while (fields.next()) {
    const std::uint32_t field = fields.tag_and_type();
    if (read_value(fields, metric)) continue;
    if (field == delimited(name)) {
      metric.name = bytes_of(fields);
    } else if (field == varint(alias)) {
      metric.alias = fields.get_uint64();
    } else if (field == varint(timestamp)) {
      metric.timestamp = fields.get_uint64();
    } else if (field == varint(datatype)) {
      metric.type = static_cast<DataType>(fields.get_uint32());
    } else if (field == varint(is_historical)) {
      metric.is_historical |= fields.get_uint64() != 0;
    } else if (field == varint(is_null)) {
      metric.is_void |= fields.get_uint64() != 0;
    } else if (field == delimited(properties)) {
      metric.is_void |= !has_good_quality(fields.get_message());
    } else if (field == delimited(template_value)) {
      metric.holds = Metric::Holds::members;
      members = fields.get_message();
    } else {
      fields.skip();
    }
  }
  return members;
}

/// `metric` comes with what it inherits from its template.
void read_metric(protozero::data_view bytes, Metric metric, int depth, std::vector<Metric>& all) {
  if (all.size() == kMostMetrics || depth > kDeepestTemplate) {
    throw std::length_error(
        fmt::format("it has more than {} metrics, or templates more than {} deep", kMostMetrics,
                    kDeepestTemplate));
  }
  pbf_message<TemplateField> members = read_fields(pbf_message<MetricField>(bytes), metric);
  auto flags = members;
  if (flags.next(TemplateField::is_definition, pbf_wire_type::varint) && flags.get_uint64() != 0) {
    return;
  }
  const Metric member{.timestamp = metric.timestamp,
                      .parent = static_cast<std::uint32_t>(all.size()),
                      .is_historical = metric.is_historical,
                      .is_void = metric.is_void};
  all.push_back(metric);
  while (members.next(TemplateField::metrics, pbf_wire_type::length_delimited)) {
    read_metric(members.get_view(), member, depth + 1, all);
  }
}

/// Of DEFLATE or GZIP, which zlib tells apart.
void inflate_body(std::string_view body, std::string& inflated) {
  constexpr int kEitherHeader = MAX_WBITS + 32;
  std::vector<Bytef> in(body.begin(), body.end());
  std::array<Bytef, 16384> out{};
  z_stream stream{};
  stream.next_in = in.data();
  stream.avail_in = static_cast<uInt>(in.size());
  inflated.clear();
  int status = inflateInit2(&stream, kEitherHeader);
  while (status == Z_OK && inflated.size() <= kMaxPayloadBytes) {
    stream.next_out = out.data();
    stream.avail_out = out.size();
    status = inflate(&stream, Z_NO_FLUSH);
    inflated.append(out.begin(), out.end() - stream.avail_out);
  }
  inflateEnd(&stream);
  if (status != Z_OK && status != Z_STREAM_END) throw std::length_error("it cannot be inflated");
}

}  // namespace

bool Payload::parse(std::string_view bytes) {
  try {
    if (const std::optional<std::string_view> body = read(bytes)) {
      inflate_body(*body, inflated_);
      if (read(inflated_)) throw std::length_error("it is compressed twice");
    }
    return true;
  } catch (const protozero::exception&) {
    error = "bad Sparkplug B payload: it is not protobuf, or is cut short";
  } catch (const std::length_error& limit) {
    error = fmt::format("bad Sparkplug B payload: {}", limit.what());
  }
  metrics.clear();
  return false;
}

std::optional<std::string_view> Payload::read(std::string_view bytes) {
  if (bytes.size() > kMaxPayloadBytes) {
    throw std::length_error(fmt::format("it has more than {} bytes", kMaxPayloadBytes));
  }
  plain = bytes;
  timestamp = seq = std::nullopt;
  metrics.clear();
  std::string_view uuid, body;
  for (pbf_message<PayloadField> fields(bytes.data(), bytes.size()); fields.next();) {
    const std::uint32_t field = fields.tag_and_type();
    if (field == delimited(PayloadField::metrics)) {
      read_metric(fields.get_view(), {}, 0, metrics);
    } else if (field == varint(PayloadField::timestamp)) {
      timestamp = fields.get_uint64();
    } else if (field == varint(PayloadField::seq)) {
      seq = fields.get_uint64();
    } else if (field == delimited(PayloadField::uuid)) {
      uuid = bytes_of(fields);
    } else if (field == delimited(PayloadField::body)) {
      body = bytes_of(fields);
    } else {
      fields.skip();
    }
  }
  return uuid == "SPBV1.0_COMPRESSED" ? std::optional(body) : std::nullopt;
}

}  // namespace twind::ingest::sparkplug
