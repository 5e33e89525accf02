// The indexes that serve many signals find just what each signal finds by itself.

#include <algorithm>
#include <random>
#include <tuple>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "ingest/payload/decoder.hpp"

namespace twind::ingest {
namespace {

class Dice {
 public:
  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  std::string one_of(std::initializer_list<const char*> words) {
    return words.begin()[below(static_cast<int>(words.size()))];
  }

  std::string topic(std::initializer_list<const char*> levels) {
    std::string text = one_of({"a", "a", "$a", "b"});
    for (int i = below(3); i > 0; --i) text += "/" + one_of(levels);
    return text;
  }

  std::string json(int depth) {
    if (depth == 0 || below(4) == 0)
      return one_of({"1", "2", "true", R"("m_a")", R"("2")", "null"});
    const bool array = below(4) == 0;
    std::string text;
    for (int i = below(4) == 0 ? 20 : below(6); i > 0; --i) {
      if (!text.empty()) text += ",";
      if (!array)
        text += '"' + one_of({"a", "b", "0", "1", "m_a", "n_a", "m_b", "tag", "d"}) + "\":";
      text += json(depth - 1);
    }
    return array ? "[" + text + "]" : "{" + text + "}";
  }

  Source source(bool fleet) {
    Source source{.topic = fleet ? one_of({"t/{id}", "t/+"}) : "t/+",
                  .field = one_of({"a", "b", "/a/b", "/d/1", "/a/0/b", "m_a"}),
                  .each = one_of({"", "", "d"})};
    if (below(50) == 0) source.field = "/1";
    if (fleet && below(2) == 0) source.field = one_of({"{id}_a", "/{id}_a/{id}_b", "/a/{id}"});
    for (int i = below(4) - 1; i > 0; --i) {
      Condition& condition = source.where.emplace_back(one_of({"tag", "b", "/a/a"}));
      condition.equals = one_of({"m_a", "2", fleet ? "{id}_a" : "true"});
      if (below(3) == 0) condition.equals = 1.0 + below(2);
      if (below(9) == 0) condition.equals = true;
    }
    if (fleet && !has_id(source)) source.topic = "t/{id}";
    return source;
  }

 private:
  std::mt19937 random_{1};
};

using Found = std::vector<std::pair<std::string, std::optional<double>>>;

Found found_for(const Decoded& decoded, std::uint32_t signal) {
  Found found;
  for (const Reading& reading : decoded.readings) {
    if (reading.signal == signal) found.emplace_back(reading.id, reading.value);
  }
  return found;
}

TEST(ManySignals, EachReadsWhatItWouldAlone) {
  Dice dice;
  std::size_t readings = 0;
  for (int round = 0; round < 40; ++round) {
    std::vector<Source> sources(60);
    std::vector<Decoder> alone;
    alone.reserve(sources.size());
    for (Source& source : sources)
      alone.emplace_back(std::vector{source = dice.source(round % 2 == 0)});
    Decoder together(sources);
    for (int i = 0; i < 50; ++i) {
      const Message message{.topic = "t/m", .payload = dice.json(3)};
      const Decoded& all = together.decode(message);
      Outcome outcome = Outcome::fine;
      for (std::uint32_t signal = 0; signal < sources.size(); ++signal) {
        const Decoded& own = alone[signal].decode(message);
        ASSERT_EQ(found_for(all, signal), found_for(own, 0))
            << sources[signal].field << " in " << message.payload;
        outcome = std::max(outcome, own.outcome);
      }
      ASSERT_EQ(all.outcome, outcome) << message.payload;
      readings += all.readings.size();
    }
  }
  EXPECT_GT(readings, 5000);
}

TEST(ManySignals, WideObjectsAndArraysAreReadAsNarrowOnesAre) {
  std::string members, elements;
  for (int i = 0; i < 100; ++i) {
    members += fmt::format(R"("k{0}":{0},)", i);
    elements += fmt::format("{},", i);
  }
  Decoder decoder({{.topic = "t", .field = "k7"},
                   {.topic = "t", .field = "/all/42"},
                   {.topic = "t", .field = "/all/101"}});
  const Message message{.topic = "t",
                        .payload = fmt::format(R"({{{}"k7":-1,"all":[{}0]}})", members, elements)};
  const Decoded& decoded = decoder.decode(message);
  ASSERT_EQ(decoded.readings.size(), 2);
  EXPECT_EQ(decoded.readings[0].value, -1);  // Of two members with one key, the last counts.
  EXPECT_EQ(decoded.readings[1].value, 42);
}

TEST(ManySignals, ATopicFindsEveryPatternThatMatchesIt) {
  Dice dice;
  std::vector<Source> sources;
  while (sources.size() < 200) {
    const std::string topic = dice.topic({"a", "b", "", "+", "#", "{id}", "a{id}", "{id}b"});
    if (!TopicPattern::fault(topic)) sources.push_back({.topic = topic, .field = "{id}"});
  }
  const Decoder decoder(sources);
  for (int i = 0; i < 500; ++i) {
    const std::string topic = dice.topic({"a", "b", "", "ab", "c"});
    std::vector<std::uint32_t> wanted;
    for (std::uint32_t k = 0; k < decoder.topics().size(); ++k) {
      if (decoder.topics()[k].pattern.match(topic)) wanted.push_back(k);
    }
    ASSERT_EQ(decoder.matching(topic), wanted) << topic;
  }
}

TEST(ManySignals, OnlyCoveredFiltersAreLeftOut) {
  EXPECT_THAT(
      without_covered({"a/+/x", "a/+/y", "a/b/x", "a/b/z", "b/#", "b", "b/+/#", "+/c", "$s/c"}),
      testing::ElementsAre("$s/c", "+/c", "a/+/x", "a/+/y", "a/b/z", "b/#"));
}

}  // namespace
}  // namespace twind::ingest
