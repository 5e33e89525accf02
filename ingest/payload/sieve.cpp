#include "ingest/payload/sieve.hpp"

namespace twind::ingest {
namespace {

// This many readers look for their own fields more quickly than the keys are looked up.
constexpr std::size_t kFewInABin = 4;

}  // namespace

void Sieve::add(const SignalReader& reader) {
  readers_.push_back(&reader);
  has_index_ = has_index_ || reader.starts_with_index();
  std::uint32_t bin = 0;
  for (const SignalReader::Test& test : reader.tests()) {
    if (!test.condition.expected.empty()) break;  // It has to see the values that it refuses.
    if (!has_id(test.condition.field)) bin = bin_after(bin, test);
  }
  bins_[bin].readers.push_back(&reader);
  std::uint32_t fork = bins_[bin].fork;
  for (const FieldPath::Step& step : reader.field().steps()) {
    const auto fresh = static_cast<std::uint32_t>(forks_.size());
    fork = forks_[fork].keys.add(step.key, fresh);
    if (fork == fresh) forks_.push_back({&step});
  }
  forks_[fork].readers.push_back(&reader);
}

std::uint32_t Sieve::bin_after(std::uint32_t from, const SignalReader::Test& test) {
  Bin& bin = bins_[from];
  const auto [place, is_new] =
      bin.mesh_at.try_emplace({test.condition.field, test.gives_id}, bin.meshes.size());
  if (is_new) bin.meshes.push_back({&test});
  Mesh& mesh = bin.meshes[place->second];
  const auto fresh = static_cast<std::uint32_t>(bins_.size());
  const Condition& wanted = test.condition;
  const std::uint32_t to = wanted.is_text()
                               ? mesh.texts.add(wanted.text(), fresh)
                               : mesh.numbers.try_emplace(wanted.number(), fresh).first->second;
  if (to == fresh) {
    bins_.push_back({.fork = static_cast<std::uint32_t>(forks_.size())});
    forks_.emplace_back();
  }
  return to;
}

void Sieve::read(Decoding& decoding, KnownId id) const {
  // Whether such an array is a batch differs from one signal to the next.
  if (has_index_ && decoding.document.kind(JsonDocument::kRoot) == JsonDocument::Kind::array) {
    for (const SignalReader* reader : readers_) reader->read(decoding, id);
    return;
  }
  readers_.front()->for_each_element(decoding, id, [this, &decoding](Scope scope, KnownId its_id) {
    sift(decoding, scope, its_id);
  });
}

void Sieve::sift(Decoding& decoding, Scope scope, KnownId id) const {
  const JsonDocument& document = decoding.document;
  const auto reach = [this](std::uint32_t bin, std::string_view /*id*/) { open_.push_back(bin); };
  open_ = {0};
  for (std::size_t next = 0; next < open_.size();) {
    const Bin& bin = bins_[open_[next++]];
    if (bin.readers.size() > kFewInABin && document.is_container(scope.element)) {
      follow(decoding, forks_[bin.fork], scope, scope.element, id);
    } else {
      for (const SignalReader* reader : bin.readers) reader->read_element(decoding, scope, id);
    }
    for (const Mesh& mesh : bin.meshes) {
      const auto node = mesh.test->find(decoding, scope, id);
      if (!node || document.is_container(*node)) continue;
      mesh.texts.find(document.text(*node), reach);
      const Value value = mesh.numbers.empty() ? Value() : document.value(*node);
      if (value.kind != Value::Kind::number) continue;
      const auto found = mesh.numbers.find(value.number);
      if (found != mesh.numbers.end()) open_.push_back(found->second);
    }
  }
}

// As FieldFinder::find_all does for one field. It goes no deeper than the payload is nested.
void Sieve::follow(Decoding& decoding, const Fork& fork, Scope scope, Node node, KnownId id) const {
  for (const SignalReader* reader : fork.readers) reader->read_field(decoding, scope, node, id);
  const JsonDocument& document = decoding.document;
  const bool array = document.kind(node) == JsonDocument::Kind::array;
  std::size_t place = 0;
  for (Node child = node + 1; child != document.after(node) && decoding.within_limits();
       child = document.after(child)) {
    const std::string index = array ? std::to_string(place++) : "";
    const std::string_view key = array ? index : document.key(child);
    decoding.finder.count_step();
    fork.keys.find(key, [&](std::uint32_t to, std::string_view captured) {
      const Fork& next = forks_[to];
      const bool learns = !id && !captured.empty() && !array;
      if (learns || decoding.finder.find(node, {next.step, 1}, id) == child) {
        follow(decoding, next, scope, child, learns ? captured : id);
      }
    });
  }
}

}  // namespace twind::ingest
