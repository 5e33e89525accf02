// Sparkplug B, SenML and line protocol, from bytes to readings.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <zlib.h>

#include "ingest/payload/decoder.hpp"
#include "ingest/sparkplug/restamp.hpp"
#include "ingest/sparkplug/sequence.hpp"
#include "sim_core/base/input_error.hpp"
#include "tests/support/sparkplug_bytes.hpp"

namespace twind::ingest {
namespace {

namespace pb = sparkplug_bytes;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Formats : public testing::Test {
 protected:
  static constexpr std::uint64_t kSent = 1'772'359'200'000;

  void want(const std::string& topic, const std::vector<std::string>& fields,
            const std::optional<std::string>& id_field = {}) {
    std::vector<Source> sources;
    sources.reserve(fields.size());
    for (const std::string& field : fields) sources.push_back({.topic = topic, .field = field});
    decoder_.emplace(sources, id_field);
  }

  /// Each reading as "[id ]signal=value@milliseconds after kSent".
  std::vector<std::string> read(const std::string& topic, const std::string& payload) {
    const Time sent{std::chrono::milliseconds(kSent)};
    const Message message{.topic = topic, .payload = payload, .arrival = sent};
    const Decoded& decoded = decoder_->decode(message);
    reason_ = decoded.reason;
    std::vector<std::string> all;
    all.reserve(decoded.readings.size());
    for (const Reading& one : decoded.readings) {
      all.push_back(fmt::format(
          "{}{}{}={}@{}", one.id, one.id.empty() ? "" : " ", one.signal,
          one.value ? fmt::format("{}", *one.value) : "missing",
          one.stamp ? fmt::format("{}", static_cast<double>((one.stamp->time - sent).count()) / 1e6)
                    : "none"));
    }
    return all;
  }

  std::vector<std::string> birth(const std::vector<std::string>& metrics) {
    return read("spBv1.0/g/DBIRTH/n/d", pb::payload(kSent, seq_++, metrics));
  }
  std::vector<std::string> data(const std::vector<std::string>& metrics) {
    return read(kData, pb::payload(kSent + 1, seq_++, metrics));
  }

  static constexpr const char* kData = "spBv1.0/g/DDATA/n/d";
  std::optional<Decoder> decoder_;
  std::string reason_;
  std::uint64_t seq_ = 0;
};

TEST_F(Formats, EachScalarTypeIsReadByAliasWithTheTypeOfItsBirth) {
  const std::vector<std::tuple<std::uint64_t, std::string, std::string>> cases{
      {1, pb::field(10, 0xFB), "-5"},
      {1, pb::field(10, 0xFFFF'FFFB), "-5"},
      {2, pb::field(10, 0xFFFB), "-5"},
      {3, pb::field(10, 0xFFFF'FFFB), "-5"},
      {3, pb::field(10, ~std::uint64_t{4}), "-5"},
      {4, pb::field(11, ~std::uint64_t{4}), "-5"},
      {5, pb::field(10, 0xFB), "251"},
      {6, pb::field(10, 0xFFFB), "65531"},
      {7, pb::field(10, 0xFFFF'FFFB), "4294967291"},
      {7, pb::field(11, 0xFFFF'FFFB), "4294967291"},
      {8, pb::field(11, std::uint64_t{1} << 63), "9.223372036854776e+18"},
      {9, pb::single(1.5), "1.5"},
      {10, pb::real(0.1), "0.1"},
      {10, pb::real(std::numeric_limits<double>::infinity()), "missing"},
      {11, pb::field(14, 1), "1"},
      {12, pb::field(15, "41.5"), "41.5"},
      {13, pb::field(11, kSent), "1772359200000"},
      {14, pb::field(15, "OFF"), "0"}};
  want(kData, {"Motor/Speed"});
  for (const auto& [type, value, shown] : cases) {
    EXPECT_THAT(birth({pb::named("Motor/Speed") + pb::alias(7) + pb::typed(type) + pb::null()}),
                ElementsAre("0=missing@0"));
    EXPECT_THAT(data({pb::alias(7) + value}), ElementsAre("0=" + shown + "@1")) << type;
  }
}

TEST_F(Formats, AWholeNumberOfNoKnownTypeIsNotGuessed) {
  want(kData, {"a", "b"});
  EXPECT_THAT(data({pb::named("a") + pb::field(10, 0xFB), pb::named("b") + pb::real(2)}),
              ElementsAre("1=2@1"));
}

TEST_F(Formats, OnlyGoodQualityHasAValueAndAMetricKeepsItsOwnStamp) {
  want(kData, {"a"});
  birth({pb::named("a") + pb::alias(0) + pb::real(1)});
  const std::string value = pb::alias(0) + pb::real(2);
  EXPECT_THAT(data({value + pb::quality(192), value + pb::quality(0), value + pb::quality(500),
                    value + pb::historical() + pb::stamped(kSent - 90'000)}),
              ElementsAre("0=2@1", "0=missing@1", "0=missing@1", "0=2@-90000"));
  EXPECT_THAT(birth({pb::named("a") + pb::stamped(kSent - 86'400'000) + pb::real(3)}),
              ElementsAre("0=3@0"));
}

TEST_F(Formats, TheMembersOfATemplateAreNamedAfterItsInstance) {
  want(kData, {"{id}/Speed", "{id}/Winding/T"});
  const std::vector<std::string> motor{
      pb::named("Speed") + pb::typed(2) + pb::field(10, 1),
      pb::named("Winding") + pb::typed(19) + pb::members({pb::named("T") + pb::real(20)})};
  EXPECT_THAT(birth({pb::named("Motor") + pb::typed(19) + pb::members(motor, true),
                     pb::named("m1") + pb::alias(1) + pb::typed(19) + pb::members(motor)}),
              ElementsAre("m1 0=1@0", "m1 1=20@0"));
  EXPECT_THAT(data({pb::alias(1) + pb::stamped(kSent + 5) +
                    pb::members({pb::named("Speed") + pb::field(10, 0xFFFE)})}),
              ElementsAre("m1 0=-2@5"));
  EXPECT_THAT(data({pb::alias(1) + pb::null()}), ElementsAre("m1 0=missing@1", "m1 1=missing@1"));
}

TEST_F(Formats, ACompressedPayloadIsInflatedUpToTheLimit) {
  const auto compressed = [](const std::string& inner) {
    const std::vector<Bytef> in(inner.begin(), inner.end());
    uLongf size = compressBound(in.size());
    std::vector<Bytef> out(size);
    compress(out.data(), &size, in.data(), in.size());
    out.resize(size);
    return pb::field(4, "SPBV1.0_COMPRESSED") + pb::field(5, std::string(out.begin(), out.end()));
  };
  want(kData, {"a"});
  EXPECT_THAT(read(kData, compressed(pb::payload(kSent, 0, {pb::named("a") + pb::real(4)}))),
              ElementsAre("0=4@0"));
  EXPECT_EQ(sparkplug::restamped(compressed(pb::payload(kSent, 1, {})),
                                 [](std::uint64_t was) { return was + 7; }),
            pb::payload(kSent + 7, 1, {}));
  EXPECT_THAT(read(kData, compressed(std::string(17 << 20, '\0'))), IsEmpty());
  EXPECT_THAT(reason_, HasSubstr("more than 16777216 bytes"));
}

TEST_F(Formats, BadSparkplugBytesAreMalformed) {
  want(kData, {"a"});
  const std::string sound = pb::payload(kSent, 0, {pb::named("a") + pb::real(4)});
  std::string nested = pb::named("a");
  for (int i = 0; i < 20; ++i) nested = pb::named("a") + pb::members({nested});
  for (const std::string& bytes :
       {sound.substr(0, sound.size() - 4), std::string(R"({"a": 4})"), pb::listed({nested})}) {
    EXPECT_THAT(read(kData, bytes), IsEmpty());
    EXPECT_THAT(reason_, HasSubstr("bad Sparkplug B payload"));
  }
  data({pb::named("a") + pb::field(16, "xy")});
  EXPECT_THAT(reason_, HasSubstr("'a' holds bytes"));
}

TEST_F(Formats, ASparkplugSignalNamesTheTopicOfItsData) {
  for (const char* topic : {"spBv1.0/g/DBIRTH/n/d", "spBv1.0/g/DDATA/n", "spBv1.0/g/NDATA/n/d"}) {
    EXPECT_THAT([&] { want(topic, {"a"}); },
                testing::ThrowsMessage<InputError>(HasSubstr("GROUP/DDATA")));
  }
  want("spBv1.0/g/NDATA/{id}", {"a"});
  EXPECT_THAT(decoder_->filters(), ElementsAre("spBv1.0/g/+/+/#"));
  EXPECT_THAT(read("spBv1.0/g/NBIRTH/n1", pb::payload(kSent, 0, {pb::named("a") + pb::real(4)})),
              ElementsAre("n1 0=4@0"));
}

TEST(SparkplugSequence, OnlyANumberThatStaysAwayIsAGap) {
  sparkplug::Sequence sequence;
  for (const int number : {253, 254, 0, 255, 1, 1, 2})
    sequence.note(static_cast<std::uint8_t>(number));
  EXPECT_FALSE(sequence.has_gap());
  sequence.note(4);
  for (int number = 5; number < 300; ++number) sequence.note(static_cast<std::uint8_t>(number));
  EXPECT_TRUE(sequence.has_gap());
}

TEST_F(Formats, SenmlCarriesItsBasesForward) {
  want("t", {"temp", "dev2:temp", "on"});
  EXPECT_THAT(read("t", R"([{"bn":"dev1:","bt":1.772359200001e9,"bv":20,"n":"temp","v":1.5},
      {"n":"temp","t":-0.5,"v":2}, {"bn":"dev2:","bv":0,"n":"temp","t":0.000001,"v":7}, {"n":"on","vb":true}])"),
              ElementsAre("0=21.5@1", "0=22@-499", "0=7@1.001", "1=7@1.001", "2=1@1"));
  EXPECT_THAT(read("t", R"([{"n":"temp","t":-2,"v":1},{"n":"temp","v":2}])"),
              ElementsAre("0=1@-2000", "0=2@none"));
}

TEST_F(Formats, SenmlIsAlsoReadByItsLabels) {
  decoder_.emplace(
      std::vector<Source>{
          {.topic = "t", .field = "v", .where = {{"n", "temp"}}, .time = {.field = "t"}}},
      "bn");
  EXPECT_THAT(read("t", R"([{"bn":"a","bt":1772359200,"n":"rh","v":1},{"n":"temp","t":3,"v":2}])"),
              ElementsAre("a 0=2@3000"));
  want("t", {"t"});
  EXPECT_THAT(read("t", R"([{"bt":1772359200,"n":"t","v":1}])"), IsEmpty());
  EXPECT_THAT(reason_, HasSubstr("not a number"));
}

TEST_F(Formats, LineProtocolHasTagsFieldsEscapesAndStamps) {
  want("t", {"speed", "is on"}, "asset");
  EXPECT_THAT(
      read("t",
           "# comment\nmotor,asset=m\\ 7,site=a\\,b speed=171i,note=\"a, \\\"b\\\" c=1\",is\\ on=T "
           "1772359200000000001\r\n\nmotor,asset=m8 speed=-1.5e2\n"),
      ElementsAre("m 7 0=171@1e-06", "m8 0=-150@none", "m 7 1=1@1e-06"));
  EXPECT_EQ(reason_, "");
  EXPECT_THAT(read("t", "motor,asset=m8 speed\nmotor,asset=m9 speed=2u 1772359201"),
              ElementsAre("m9 0=2@1000"));
  EXPECT_THAT(reason_, HasSubstr("bad line protocol: 'motor,asset=m8 speed'"));
}

}  // namespace
}  // namespace twind::ingest
