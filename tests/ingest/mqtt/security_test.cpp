// TLS, WebSockets, logins and access rules against mosquitto, set up rightly and wrongly.

#include <gmock/gmock.h>

#include "sim_core/base/input_error.hpp"
#include "tests/ingest/mqtt/link_fixture.hpp"

namespace twind::ingest {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// NAME.pem and NAME.key: "ca" has signed "good" and "expired", and "stranger" only itself. All
/// are for 127.0.0.1.
std::string credential(std::string_view file) {
  static const TempFolder folder;
  static const RunResult made = run({"sh", "-ec", R"(cd "$0"
    new='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1'
    for name in ca stranger; do
      openssl req -x509 $new -subj /CN=$name -keyout $name.key -out $name.pem
    done
    openssl req $new -subj /CN=good -keyout good.key -out request
    sign='openssl x509 -req -in request -CA ca.pem -CAkey ca.key -copy_extensions copy'
    $sign -out good.pem
    $sign -out expired.pem -days -1
    cp good.key expired.key)",
                                     folder.path()});
  EXPECT_EQ(made.status, 0) << made.err;
  return folder.file(file);
}

std::string tls_settings(const std::string& name = "good") {
  return fmt::format("cafile {}\ncertfile {}\nkeyfile {}\n", credential("ca.pem"),
                     credential(name + ".pem"), credential(name + ".key"));
}

const std::string kWebSockets = "protocol websockets\nsocket_domain ipv4\n";

std::string url_of(const char* scheme, const tools::PrivateBroker& broker) {
  return fmt::format("{}://127.0.0.1:{}", scheme, broker.port());
}

class Guarded : public Link {
 protected:
  /// A mosquitto whose second listener, on `port_`, has these settings.
  void listen(const std::string& settings) {
    port_ = tools::free_port();
    broker_.emplace(fmt::format("listener {} 127.0.0.1\n{}", port_, settings));
  }

  std::string url(const char* scheme, const char* host = "127.0.0.1") const {
    return fmt::format("{}://{}:{}", scheme, host, port_);
  }

  static LinkOptions trusting(std::string broker, const std::string& own = "") {
    return {.broker = std::move(broker),
            .cafile = credential("ca.pem"),
            .cert = own.empty() ? "" : credential(own + ".pem"),
            .key = own.empty() ? "" : credential(own + ".key")};
  }

  static bool carries_a_message(LinkOptions options) {
    options.filters = {"t"};
    MqttLink link(std::move(options));
    link.publish({"t", "hello", false, 1});
    return eventually([&] { return !link.drain().messages.empty(); });
  }

  testing::AssertionResult fails_with(LinkOptions options, std::string_view cause) const {
    const MqttLink link(std::move(options));
    testing::AssertionResult result = logs(cause);
    EXPECT_FALSE(link.is_up());
    return result;
  }

  /// Each user's password is the name with "-secret" after it.
  std::string logins(const std::vector<std::string>& users) const {
    std::string lines;
    for (const std::string& user : users) lines += fmt::format("{0}:{0}-secret\n", user);
    const std::string file = folder_.write("passwords", lines);
    EXPECT_EQ(run({"mosquitto_passwd", "-U", file}).status, 0);
    return fmt::format("allow_anonymous false\npassword_file {}\n", file);
  }

  int port_ = 0;
  std::optional<tools::PrivateBroker> broker_;
};

TEST_F(Guarded, VerifiesTheBrokersCertificate) {
  listen(tls_settings());
  EXPECT_TRUE(carries_a_message(trusting(url("mqtts"))));
  EXPECT_TRUE(fails_with({.broker = url("mqtts")}, "unknown authority"));
  EXPECT_TRUE(fails_with(trusting(url("mqtts", "localhost")), "not for the host name 'localhost'"));
  listen(tls_settings("expired"));
  EXPECT_TRUE(fails_with(trusting(url("mqtts")), "its certificate has expired"));
}

TEST_F(Guarded, ShowsAClientCertificate) {
  listen(tls_settings() + "require_certificate true");
  EXPECT_TRUE(carries_a_message(trusting(url("mqtts"), "good")));
  EXPECT_TRUE(fails_with(trusting(url("mqtts")), "wants a client certificate"));
  EXPECT_TRUE(fails_with(trusting(url("mqtts"), "stranger"), "client certificate (unknown CA)"));
  EXPECT_TRUE(
      fails_with(trusting(url("mqtts"), "expired"), "client certificate (certificate expired)"));
}

TEST_F(Guarded, RefusesTlsFilesThatCannotWork) {
  const auto opening = [&](const char* cafile, const char* cert, const char* key) {
    return [=] {
      MqttLink({.broker = "mqtts://127.0.0.1:" + std::to_string(tools::free_port()),
                .cafile = credential(cafile),
                .cert = credential(cert),
                .key = credential(key)});
    };
  };
  const auto says = [](const char* words) { return ThrowsMessage<InputError>(HasSubstr(words)); };
  EXPECT_THAT(opening("ca.pem", "good.pem", "stranger.key"), says("does not match"));
  EXPECT_THAT(opening("ca.pem", "good.pem", "good.pem"), says("holds no private key"));
  EXPECT_THAT(opening("ca.pem", "good.key", "good.key"), says("--cert: "));
  EXPECT_THAT(opening("ca.key", "good.pem", "good.key"), says("--cafile: "));
}

TEST_F(Guarded, SpeaksOverWebSockets) {
  listen(kWebSockets);
  EXPECT_TRUE(carries_a_message({.broker = url("ws") + "/mqtt"}));
  EXPECT_TRUE(fails_with({.broker = url("mqtt")}, "for WebSockets use ws://"));
  EXPECT_TRUE(fails_with({.broker = url_of("ws", *broker_)}, "does not answer WebSockets"));
}

TEST_F(Guarded, SpeaksOverWebSocketsUnderTls) {
  listen(kWebSockets + tls_settings());
  EXPECT_TRUE(carries_a_message(trusting(url("wss") + "/mqtt")));
  EXPECT_TRUE(fails_with({.broker = url("wss")}, "unknown authority"));
  EXPECT_TRUE(fails_with(trusting(url("wss", "localhost")), "not for the host name"));
  EXPECT_TRUE(fails_with(trusting(url("mqtts")), "for WebSockets use wss://"));
}

TEST_F(Guarded, ReadsInBulkUnderTlsButNotOverWebSockets) {
  listen(tls_settings());
  EXPECT_GT(echo_in_bulk(trusting(url("mqtts"))), 0U);
  listen(kWebSockets);
  EXPECT_EQ(echo_in_bulk({.broker = url("ws")}), 0U);
}

TEST_F(Guarded, TellsATlsPortFromAPlainOne) {
  listen(tls_settings());
  EXPECT_TRUE(fails_with({.broker = url("mqtt")}, "it speaks TLS on this port"));
  EXPECT_TRUE(fails_with(trusting(url_of("mqtts", *broker_)), "does not answer TLS"));
}

TEST_F(Guarded, LogsInAndNeverShowsASecret) {
  listen(kWebSockets + logins({"me"}));
  LinkOptions options{.broker = broker_->url(), .username = "me", .password = "me-secret"};
  EXPECT_TRUE(carries_a_message(options));
  EXPECT_TRUE(fails_with({.broker = broker_->url()}, "it wants a login"));
  options.broker = url("ws") + "/mqtt?token=url-secret";
  options.password = "wrong-secret";
  EXPECT_TRUE(fails_with(options, "refused the login"));
  EXPECT_THAT(folder_.read("log"), testing::Not(HasSubstr("secret")));

  using Urls = std::vector<std::string>;
  for (const Urls& urls : {Urls{"mqtt://me:secret@localhost"}, Urls{"me:secret", "more@localhost"},
                           Urls{"wx://localhost/?token=secret"}}) {
    EXPECT_THAT([&] { MqttLink({.brokers = urls}); },
                ThrowsMessage<InputError>(testing::Not(HasSubstr("secret"))));
  }
}

// An acl_file grants every subscription and withholds the messages. This plugin refuses outright.
TEST_F(Guarded, NamesTheDeniedOneAmongManySubscriptions) {
  std::string plugin;
  for (const auto& entry : std::filesystem::directory_iterator("/usr/lib")) {
    const auto path = entry.path() / "mosquitto_dynamic_security.so";
    if (access(path.c_str(), R_OK) == 0) plugin = path;
  }
  const std::string rules = folder_.write("rules.json", R"({
    "defaultACLAccess": {"subscribe": false}, "anonymousGroup": "all",
    "groups": [{"groupname": "all", "roles": [{"rolename": "reader"}]}],
    "roles": [{"rolename": "reader",
               "acls": [{"acltype": "subscribePattern", "topic": "+/open", "allow": true}]}]})");
  const tools::PrivateBroker broker(
      fmt::format("plugin {}\nplugin_opt_config_file {}", plugin, rules));
  LinkOptions options{.broker = broker.url(), .filters = std::vector<std::string>(200)};
  for (std::size_t i = 0; i < 200; ++i) options.filters[i] = fmt::format("{}/open", i);
  options.filters[50] = "50/shut";
  EXPECT_TRUE(fails_with(options, "refused the subscription to '50/shut' (Not authorized)"));
}

TEST_F(Guarded, TheShippedAccessRulesKeepEachToItsRole) {
  const tools::PrivateBroker broker(logins({"twind", "motor1", "dashboard", "operator"}) +
                                    "acl_file " TWIND_SOURCE_DIR "/deploy/mosquitto.acl");
  const std::vector<std::string> topics{
      "plant/dashboard/t", "plant/motor1/t",      "plant/motor2/t",       "plant/operator/t",
      "plant/twind/t",     "replies/dashboard/1", "twind/_service/twind", "twind/m/forecasts/f",
      "twind/m/get",       "twind/m/set",         "twind/m/state",        "twind/m/advise",
      "twind/m/advice/a"};
  const auto as = [&](const std::string& user, std::vector<std::string> argv) {
    argv.insert(argv.end(), {"-h", "127.0.0.1", "-p", std::to_string(broker.port()), "-V", "5",
                             "-u", user, "-P", user + "-secret"});
    return run(argv);
  };
  const auto writes = [&](const std::string& user) {
    std::string allowed;
    for (const std::string& topic : topics) {
      const RunResult result = as(user, {"mosquitto_pub", "-t", topic, "-m", "x", "-r", "-q", "1"});
      if (result.err.empty()) allowed.append(topic).append(" ");
    }
    return allowed;
  };
  const auto reads = [&](const std::string& user, const char* filter) {
    return as(user, {"mosquitto_sub", "-t", filter, "-F", "%t", "-W", "1"}).out;
  };
  EXPECT_EQ(writes("motor1"), "plant/motor1/t ");
  EXPECT_EQ(writes("dashboard"), "twind/m/get twind/m/advise ");
  EXPECT_EQ(writes("operator"), "twind/m/get twind/m/set twind/m/advise ");
  EXPECT_EQ(writes("twind"),
            "replies/dashboard/1 twind/_service/twind twind/m/forecasts/f twind/m/state "
            "twind/m/advice/a ");
  EXPECT_EQ(reads("motor1", "#"), "");
  EXPECT_EQ(reads("operator", "replies/#"), "");
  EXPECT_THAT(reads("dashboard", "#"),
              testing::AllOf(HasSubstr("twind/m/state"), HasSubstr("replies/dashboard/1"),
                             testing::Not(HasSubstr("plant/"))));
  EXPECT_THAT(reads("twind", "#"), testing::AllOf(HasSubstr("plant/motor1/t"), HasSubstr("m/set"),
                                                  HasSubstr("_service")));
}

}  // namespace
}  // namespace twind::ingest
