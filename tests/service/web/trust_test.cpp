#include "service/web/trust.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

class TrustedHost : public FakeHost {
 public:
  using FakeHost::FakeHost;

  void admitted(const std::string& id, const Sample& sample) override {
    if (keeps_past) trust.admitted(*service.find(id), sample);
  }

  /// A motor at 12 V, with so many seconds between its readings. Each odd one comes late.
  void spin(int readings, double gap) {
    for (int i = 0; i < readings; ++i) {
      const int which = i ^ 1;
      const double stamp = which * gap;
      const double speed = 171.4 * (1 - std::exp(-3.5 * stamp)) + 2 * Random(which).normal();
      send((i | 1) * gap, stamp, {{"voltage", 12}, {"speed", speed}});
    }
    run_until(readings * gap);
  }

  Json evidence() { return trust.payload(service.fleet().members().at("m"), *this); }

  bool keeps_past = true;
  Trust trust;
};

TEST(Trust, ResidualsOutlastTheRollbackWindowAndAreThoseThatItGives) {
  TrustedHost brief(kMotorTwin + "[sync]\nrollback = 5"),
      lasting(kMotorTwin + "[sync]\nrollback = '1h'");
  lasting.keeps_past = false;
  for (TrustedHost* host : {&brief, &lasting}) host->spin(1000, 1);
  ASSERT_LT(brief.service.find("m")->timeline().journal().size(), Trust::kMostResiduals);
  const Json evidence = brief.evidence();
  EXPECT_EQ(evidence["complete"], true);
  EXPECT_EQ(evidence["sensors"]["speed"]["noise"], "stated");
  EXPECT_EQ(evidence["sensors"]["speed"]["z"].size(), Trust::kMostResiduals);
  EXPECT_EQ(evidence, lasting.evidence());
}

TEST(Trust, TheTrackRecordIsThatOfAForecast) {
  TrustedHost host;
  EXPECT_EQ(host.evidence()["track_record"], nullptr);
  host.spin(600, 0.1);
  const Json track = host.evidence()["track_record"];
  EXPECT_GT(track.at("forecasts"), 20);
  EXPECT_EQ(track, host.ask("forecast", R"({"horizon": 1, "members": 2})")["track_record"]);
}

}  // namespace
}  // namespace twind::service
