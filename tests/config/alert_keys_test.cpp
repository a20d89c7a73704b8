#include "tests/config/loading.hpp"

namespace daysync::testing {
namespace {

using AlertKeys = Loading;
using namespace std::chrono_literals;

TEST_F(AlertKeys, ChannelsAreReadWithTheirSecretsLeftWhereTheyAre) {
  folder.write("hook.url", "\uFEFF https://127.0.0.1/hook/abc \r\n");
  const Config read = config(R"(alerts:
  ops: {kind: DingTalk, url_file: hook.url, secret_env: OPS_SECRET}
  pager: {command: ./page.sh}
)");
  ASSERT_EQ(read.alerts.size(), 2);
  EXPECT_EQ(read.alerts[0].kind, AlertChannel::Kind::dingtalk);
  EXPECT_EQ(read.alerts[0].read_url(), "https://127.0.0.1/hook/abc");
  EXPECT_EQ(read.alerts[0].secret.env, "OPS_SECRET");
  EXPECT_EQ(read.alerts[1].kind, AlertChannel::Kind::command);
  EXPECT_EQ(read.alerts[1].command, "./page.sh");
}

TEST_F(AlertKeys, AMistakeIsNamedAndNoSecretIsRepeated) {
  const std::map<std::string, std::string> mistakes{
      {"ops: https://127.0.0.1/T0KEN", "expected a channel's name"},
      {"ops: {url: 'https://127.0.0.1/T0KEN'}", "alert channel \"ops\" has no kind"},
      {"ops: {kind: slack}", "alert channel \"ops\" has no url"},
      {"ops: {kind: command}", "alert channel \"ops\" has no command"},
      {"ops: {kind: slack, url: 127.0.0.1/T0KEN}", "not an http or https address"},
      {"ops: {kind: slack, url: '${T0KEN}'}", "write \"url_env: ALERT_URL\""},
      {"ops: {kind: slack, url_env: 'https://127.0.0.1/T0KEN'}", "not the name of an environment variable"},
      {"ops: {kind: slack, url_file: 'https://127.0.0.1/T0KEN'}", "this is a URL, not a file"},
      {"ops: {kind: slack, url_env: A, url_file: b}", "the channel already has a url"},
      {"ops: {kind: slack, url_env: A, secret: T0KEN}", "secret does not apply to a slack channel"},
      {"ops: {command: x, url_env: A}", "url_env does not apply to a command channel"}};
  for (const auto& [channel, message] : mistakes) {
    const std::string found = problems("alerts:\n  " + channel + "\n");
    EXPECT_THAT(found, ::testing::StartsWith("daysync.yaml:2: ")) << channel;
    EXPECT_THAT(found, ::testing::HasSubstr(message));
    EXPECT_THAT(found, ::testing::Not(::testing::HasSubstr("T0KEN")));
  }
}

TEST_F(AlertKeys, ADeadlineIsATimeOfDayThatANodeMayTakeBack) {
  const std::string yaml = R"(defaults: {kind: shell, deadline: 7:00}
nodes:
  a: {command: x}
  b: {command: x, deadline: none}
)";
  EXPECT_EQ(config(yaml).nodes[0].deadline, 7h);
  EXPECT_EQ(config(yaml).nodes[1].deadline, std::nullopt);
  EXPECT_THAT(warnings(yaml), ::testing::HasSubstr("a has a deadline, but there is no channel"));
  EXPECT_EQ(warnings(yaml + "alerts: {pager: {command: x}}\n"), "");
  for (const std::string wrong : {"7", "7am", "24:00", "mon 07:00", "2h", "manual"}) {
    EXPECT_THAT(problems("defaults: {deadline: " + wrong + "}\n"),
                ::testing::HasSubstr("deadline: \"" + wrong + "\" is not a time from 00:00 to 23:59:59"));
  }
}

}  // namespace
}  // namespace daysync::testing
