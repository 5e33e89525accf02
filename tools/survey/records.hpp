#pragma once

/// Payloads of every format, as flat lists of fields.

#include <cstddef>
#include <string>
#include <vector>

#include "ingest/message.hpp"
#include "ingest/payload/value.hpp"
#include "ingest/sparkplug/network.hpp"

namespace twind::survey {

inline constexpr std::size_t kMostLeaves = 20'000;  ///< That are taken from one message.

/// A value that holds no others, or a cell.
struct Leaf {
  std::string field{};   ///< As a twin file names it. Empty for a bare payload.
  std::string key{};     ///< Its own, or "value" if it has none.
  std::string parent{};  ///< The key of what holds it.
  std::string text{};
  ingest::Value value{};
  bool is_outer = false;  ///< It is of the message round an element, and may be its stamp or id.
  bool is_tag = false;  ///< Of line protocol, or of Telegraf's JSON: it says which series this is.
};

/// A message, one of a batch, an element of an array, or a row.
struct Record {
  std::string each{};  ///< The array that it is an element of, unless that is the whole payload.
  bool is_one_of_many = false;
  bool is_metric = false;  ///< Of Sparkplug: its first leaf is the reading, whatever its name.
  std::vector<Leaf> leaves{};
};

struct Contents {
  std::string topic{};            ///< For a Sparkplug birth, that of the data to come.
  std::vector<Record> records{};  ///< None if the payload is in no format that twind reads.
};

/// Takes messages in their order, since a Sparkplug birth names the metrics of later data.
class RecordReader {
 public:
  Contents read(const ingest::Message& message);

 private:
  ingest::sparkplug::Network network_;
};

}  // namespace twind::survey
