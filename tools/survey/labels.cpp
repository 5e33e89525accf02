#include "tools/survey/labels.hpp"

#include <algorithm>

#include "ingest/logs/column_name.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "tools/survey/names.hpp"

namespace twind::survey {
namespace {

/// The first leaf of the highest rank above 0.
template <typename Rank>
std::optional<std::size_t> best_leaf(const Record& record, const Rank& rank) {
  std::optional<std::size_t> best;
  int highest = 0;
  for (std::size_t i = 0; i < record.leaves.size(); ++i) {
    const int own = static_cast<int>(rank(record.leaves[i]));
    if (own <= highest) continue;
    highest = own;
    best = i;
  }
  return best;
}

bool is_word(const Leaf& leaf) { return leaf.value.kind == ingest::Value::Kind::not_a_value; }

bool is_own_and_flat(const Leaf& leaf) { return !leaf.is_outer && leaf.parent.empty(); }

/// A tag and a generic value, as gateways and historians send them.
void find_tagged_value(const Record& record, Labels& labels) {
  const auto tag = best_leaf(record, [&](const Leaf& leaf) {
    const int rank = is_own_and_flat(leaf) && is_word(leaf) ? tag_rank(leaf.key) : 0;
    // Alone in a message, {"id": "s1", "value": 3} is one of a fleet.
    const bool is_asset =
        rank == 1 && !record.is_one_of_many && leaf.text.find('.') == std::string::npos;
    return is_asset ? 0 : rank;
  });
  if (!tag) return;
  const bool is_entity = folded(record.leaves[*tag].key) == "entityid";
  labels.value = best_leaf(record, [&](const Leaf& leaf) {
    return is_own_and_flat(leaf) &&
           (is_generic_name(leaf.key) || (is_entity && leaf.key == "state"));
  });
  if (!labels.value) return;
  labels.tag = tag;
  // A resolved SenML record has its reading under its name too, which needs no `where`.
  const auto named =
      best_leaf(record, [&](const Leaf& leaf) { return leaf.key == record.leaves[*tag].text; });
  if (named && record.leaves[*tag].key == "n") {
    labels.tag.reset();
    labels.value = named;
  }
}

/// The measurement of line protocol, or of Telegraf's JSON.
std::optional<std::size_t> find_measurement(const Record& record) {
  const bool has_fields = std::ranges::count(record.leaves, "fields", &Leaf::parent) > 0;
  return best_leaf(record, [&](const Leaf& leaf) {
    return is_own_and_flat(leaf) && is_word(leaf) &&
           (leaf.key == "measurement" ||
            (leaf.key == "name" && (has_fields || !record.each.empty())));
  });
}

/// In a tag such as "Line1.M7.Speed", the last part is the signal and the one before it the asset.
void read_tag(const std::string& tag, bool wants_id, Owner& owner) {
  const std::size_t last = tag.rfind('.');
  owner.name = tag.substr(last + 1);
  if (!wants_id || last == std::string::npos || last == 0) return;
  const std::size_t before = tag.rfind('.', last - 1);
  if (before == std::string::npos) return;
  const std::string asset = tag.substr(before + 1, last - before - 1);
  if (!ingest::valid_id(asset)) return;
  owner.asset = asset;
  owner.address.tag = tag.substr(0, before + 1).append(ingest::kIdMark).append(tag, last);
}

}  // namespace

bool Labels::leaves_free(const Record& record, std::size_t leaf) const {
  if (value) return leaf == value;
  // SenML repeats a reading under its base name, which is the id.
  if (id && record.leaves[leaf].key == record.leaves[*id].text) return false;
  return !record.leaves[leaf].is_outer && !record.leaves[leaf].is_tag && leaf != tag &&
         leaf != quality && leaf != id;
}

Labels find_labels(const Record& record, bool trusts_id) {
  if (record.is_metric) return {.value = 0};
  Labels labels;
  find_tagged_value(record, labels);
  if (labels.value) {
    labels.quality = best_leaf(record, [](const Leaf& leaf) {
      return is_own_and_flat(leaf) && ingest::is_among(folded(leaf.key), " q quality good ") &&
             (leaf.text == "true" || leaf.text == "false");
    });
    labels.unit = best_leaf(record, [](const Leaf& leaf) {
      return is_own_and_flat(leaf) &&
             ingest::is_among(folded(leaf.key), " u unit units unitofmeasurement ");
    });
  } else {
    labels.tag = find_measurement(record);
  }
  labels.id = best_leaf(record, [&](const Leaf& leaf) {
    const int rank = id_rank(leaf.key);
    if (rank == 0 || !ingest::valid_id(leaf.text)) return 0;
    if (labels.tag && &leaf == &record.leaves[*labels.tag]) return 0;
    if (rank == 1) return trusts_id && leaf.parent.empty() ? 1 : 0;
    // Under a name such as "meter" or "room", a number may as well be a reading.
    return is_word(leaf) || ingest::has_word(leaf.key, " id asset serial eui deveui ") ? rank : 0;
  });
  return labels;
}

std::optional<Owner> owner_of(const Record& record, const Labels& labels, Owner by_topic) {
  Owner owner = std::move(by_topic);
  Address& address = owner.address;
  address.each = record.each;
  if (labels.id && !address.has_id_mark()) {
    address.id_field = record.leaves[*labels.id].field;
    owner.asset = record.leaves[*labels.id].text;
  }
  if (labels.quality) {
    if (record.leaves[*labels.quality].text == "false") return std::nullopt;
    address.quality_field = record.leaves[*labels.quality].field;
  }
  if (labels.tag) {
    const Leaf& tag = record.leaves[*labels.tag];
    if (tag.text.empty() || ingest::has_id(tag.text)) return std::nullopt;
    const bool wants_id = labels.value && !address.has_id_mark() && address.id_field.empty();
    address.tag_field = tag.field;
    address.tag = tag.text;
    read_tag(tag.text, wants_id, owner);
  }
  return owner;
}

Signal* signal_of(Survey& survey, const Owner& owner, const Record& record, const Labels& labels,
                  std::size_t leaf) {
  const Leaf& own = record.leaves[leaf];
  Address address = owner.address;
  address.field = own.field;
  Signal* signal = survey.find_or_add(address);
  if (signal == nullptr || !signal->name.empty()) return signal;
  signal->name = own.key;
  // By itself, "v" is more likely a voltage.
  if ((labels.tag && labels.value) || (is_generic_name(own.key) && own.key.size() > 1)) {
    if (!owner.name.empty()) signal->name = owner.name;
    if (!own.parent.empty() && !labels.tag) signal->name = own.parent;
  }
  if (labels.unit) signal->unit = record.leaves[*labels.unit].text;
  return signal;
}

}  // namespace twind::survey
