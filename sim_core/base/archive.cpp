#include "sim_core/base/archive.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/kernel/blueprint.hpp"

namespace twind {
namespace {

// Counts stop far enough short of their type's end that counting can go on.
constexpr std::int64_t kLargestInt = 1 << 30;
constexpr std::int64_t kLargestCount = std::int64_t{1} << 60;

// Going through this many fields is quicker than sorting them.
constexpr std::size_t kFewFields = 32;

bool is_empty_array(const Record::Value& value) {
  return std::visit(
      []<class Held>(const Held& held) {
        if constexpr (std::is_class_v<Held> && !std::is_same_v<Held, std::string>) {
          return held.empty();
        } else {
          return false;
        }
      },
      value);
}

}  // namespace

Archive::Archive(const Record& from, Losses& losses)
    : from_(std::get_if<Record::Fields>(&from.value)), losses_(&losses) {
  static const Record::Fields none;
  if (from_ == nullptr) {
    require(is_empty_array(from.value), from.name);
    from_ = &none;
  }
  asked_.resize(from_->size());
}

const Record* Archive::find(std::string_view name) {
  const bool is_next = next_ < from_->size() && (*from_)[next_].name == name;
  const std::size_t place = is_next ? next_ : search(name);
  if (place == from_->size()) return nullptr;
  asked_[place] = true;
  next_ = place + 1;
  return &(*from_)[place];
}

/// The number of fields, if none has the name.
std::size_t Archive::search(std::string_view name) {
  if (from_->size() <= kFewFields) {
    return static_cast<std::size_t>(std::ranges::find(*from_, name, &Record::name) -
                                    from_->begin());
  }
  const auto name_at = [this](std::size_t i) { return std::string_view((*from_)[i].name); };
  if (by_name_.empty()) {
    by_name_.resize(from_->size());
    std::iota(by_name_.begin(), by_name_.end(), 0);
    std::ranges::sort(by_name_, {}, name_at);
  }
  const auto found = std::ranges::lower_bound(by_name_, name, {}, name_at);
  return found != by_name_.end() && name_at(*found) == name ? *found : from_->size();
}

template <class Value>
void Archive::exchange(std::string_view name, Value& value) {
  if (!reading()) return into_->push_back({std::string(name), value});
  const Record* field = find(name);
  if (field == nullptr) return;
  const Value* held = std::get_if<Value>(&field->value);
  require(held != nullptr || (std::is_class_v<Value> && is_empty_array(field->value)), name);
  value = held != nullptr ? *held : Value();
}

void Archive::serialise(std::string_view name, double& value) { exchange(name, value); }
void Archive::serialise(std::string_view name, std::string& value) { exchange(name, value); }
void Archive::serialise(std::string_view name, Record::Numbers& values) { exchange(name, values); }
void Archive::serialise(std::string_view name, Record::Wholes& values) { exchange(name, values); }
void Archive::serialise(std::string_view name, Record::Words& values) { exchange(name, values); }

std::int64_t Archive::serialise_whole(std::string_view name, std::int64_t value, std::int64_t least,
                                      std::int64_t most) {
  const std::int64_t before = value;
  exchange(name, value);
  require(value == before || (value >= least && value <= most), name);
  return value;
}

void Archive::serialise(std::string_view name, bool& value) {
  value = serialise_whole(name, value ? 1 : 0, 0, 1) == 1;
}

void Archive::serialise(std::string_view name, int& value) {
  value = static_cast<int>(serialise_whole(name, value, 0, kLargestInt));
}

void Archive::serialise(std::string_view name, std::int64_t& value) {
  value = serialise_whole(name, value, -kLargestCount, kLargestCount);
}

void Archive::serialise(std::string_view name, std::uint64_t& value) {
  auto bits = static_cast<std::int64_t>(value);
  exchange(name, bits);
  value = static_cast<std::uint64_t>(bits);
}

void Archive::serialise(std::string_view name, Duration& value) {
  const std::int64_t most = kLongestDuration.count();
  value = Duration(serialise_whole(name, value.count(), -most, most));
}

void Archive::serialise(std::string_view name, Time& value) {
  if (!reading() && (value == kDawn || value == kNever)) return;
  value = Time(
      Duration(serialise_whole(name, value.time_since_epoch().count(), -kLongestDuration.count(),
                               kLatestTime.time_since_epoch().count())));
}

void Archive::serialise(std::string_view name, std::vector<Time>& values) {
  Record::Wholes counts(values.size());
  std::ranges::transform(values, counts.begin(),
                         [](Time time) { return time.time_since_epoch().count(); });
  exchange(name, counts);
  values.resize(counts.size());
  std::ranges::transform(counts, values.begin(),
                         [](std::int64_t count) { return Time(Duration(count)); });
  require(std::ranges::all_of(values, is_real), name);
}

void Archive::serialise(std::string_view name, std::span<double> values) {
  Record::Numbers numbers(values.begin(), values.end());
  exchange(name, numbers);
  require(numbers.size() == values.size(), name);
  std::ranges::copy(numbers, values.begin());
}

void Archive::serialise(std::string_view name, Notices& values) {
  const auto serialise_cause = [](Archive& one, Cause& cause) {
    one.serialise("name", cause.name);
    one.serialise("probability", cause.probability);
    if (!cause.change && !one.reading()) return;
    one.group("change", [&](Archive& own) {
      Cause::Change& change = cause.change ? *cause.change : cause.change.emplace(Cause::Change{});
      own.serialise("from", change.from);
      own.serialise("to", change.to);
      own.serialise("sd", change.sd);
      own.serialise("since", change.since);
      own.serialise("over", change.over);
    });
  };
  list(name, values, [&](Archive& one, Notice& notice) {
    one.serialise("time", notice.time);
    one.serialise("event", notice.kind, kNoticeWords);
    one.serialise("subject", notice.subject);
    one.serialise("message", notice.message);
    if (notice.kind == NoticeKind::diagnosis) one.list("causes", notice.causes, serialise_cause);
    if (notice.kind != NoticeKind::retracted) return;
    NoticeKind undone = notice.undoes.value_or(NoticeKind::model);
    one.serialise("undoes", undone, kNoticeWords);
    notice.undoes = undone;
  });
}

std::size_t Archive::serialise_word(std::string_view name, std::size_t index,
                                    std::span<const char* const> words) {
  std::string word = words[index];
  exchange(name, word);
  const auto found = std::ranges::find(words, word);
  require(found != words.end(), name);
  return static_cast<std::size_t>(found - words.begin());
}

bool Archive::group(std::string_view name, const std::function<void(Archive&)>& serialise_all) {
  if (!reading()) {
    Archive inner(into_->emplace_back(Record{std::string(name)}));
    serialise_all(inner);
    return true;
  }
  const Record* field = find(name);
  if (field == nullptr) return false;
  Archive inner(*field, *losses_);
  serialise_all(inner);
  return true;
}

std::vector<std::string> Archive::unread() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < asked_.size(); ++i) {
    if (!asked_[i]) names.push_back((*from_)[i].name);
  }
  return names;
}

void Archive::require(bool sound, std::string_view name) const {
  if (sound || !reading()) return;
  throw InputError(fmt::format("what was saved as {} makes no sense", in_quotes(name)));
}

std::string stored_name(SampleKind kind, std::string_view signal, std::string_view variable,
                        std::string_view unit) {
  return fmt::format("{} {} of {}{}{}", kind == SampleKind::input ? "input" : "sensor", signal,
                     variable, unit.empty() ? "" : " in ", unit);
}

std::string stored_name(const Blueprint& blueprint, std::size_t signal) {
  const Channel& channel = blueprint.channels[signal];
  const Quantity& quantity = blueprint.quantities[channel.quantity];
  return stored_name(channel.kind, channel.name, quantity.name, quantity.unit);
}

}  // namespace twind
