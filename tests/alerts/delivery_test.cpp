#include <regex>

#include "tests/alerts/alerted_project.hpp"

namespace daysync::testing {
namespace {

using Delivery = Alerted;

constexpr const char* switchable_node = "nodes:\n  a: {kind: shell, command: test -e mended}\n";

// By another program than daysync.
std::string signature(const std::string& key, const std::string& message, const std::string& encoder) {
  return output_of({.argv = {"sh", "-c", R"(openssl dgst -sha256 -binary -hmac "$0" | )" + encoder, key},
                    .input = message});
}

TEST_F(Delivery, AQueueOutlivesAFailingReceiverAndKill9AndKeepsItsOrder) {
  define(switchable_node, fmt::format("  other: {{kind: webhook, url: '{}'}}\n", receiver.url("/other")));
  receiver.answer(hook, {503, fmt::format("cannot POST {}", hook)});
  const Process& daemon = project.start_daemon();
  out({"run"}, 1);
  ASSERT_TRUE(eventually([&] { return receiver.posted(hook).size() >= 2; }));
  project.folder().write("mended", "");
  out({"rerun", "--failed"});
  ASSERT_TRUE(eventually([&] { return receiver.taken("/other").size() == 2; }));
  const std::string status = out({"status"});
  EXPECT_THAT(status, HasSubstr("2 alerts have not reached ops since "));
  EXPECT_THAT(status, HasSubstr(": HTTP 503: cannot POST /hook/***"));
  EXPECT_THAT(daemon.err() + status, Not(HasSubstr("T0KEN")));
  for (const auto& file : std::filesystem::recursive_directory_iterator(project.folder().path() / "state")) {
    if (!file.is_regular_file()) continue;
    EXPECT_EQ(read_file(file).find("T0KEN"), std::string::npos) << file;
  }

  // The daemon answers while a receiver hangs, and is killed in the middle of that delivery.
  receiver.answer(hook, {0});
  project.start_daemon();
  ASSERT_TRUE(eventually([&] { return receiver.posted(hook).back().status == 0; }));
  out({"rerun"});
  receiver.answer(hook, {});
  project.start_daemon();
  ASSERT_TRUE(gets_told(2));
  EXPECT_THAT(told(), ElementsAre("failure: a failed", "recovery: recovered"));
  EXPECT_EQ(receiver.posted(hook).front().json().at("id"), receiver.taken(hook).front().at("id"));
  EXPECT_TRUE(eventually([&] { return !out({"status"}).contains("not reached"); }));
}

TEST_F(Delivery, EachServiceGetsItsOwnFormatAndSignatureWithTheTextLeftAsText) {
  project.folder().write("secret", "SECfrom-a-file\r\n");
  define("nodes:\n  a: {kind: shell, command: 'echo \"<!channel> & <at user_id=all> 表\"; exit 1'}\n",
         fmt::format(R"(  signed: {{kind: webhook, url: '{}', secret_file: secret}}
  slack: {{kind: slack, url: '{}'}}
  ding: {{kind: dingtalk, url: '{}', secret_file: secret}}
  feishu: {{kind: feishu, url: '{}', secret_file: secret}}
)",
                     receiver.url("/signed"), receiver.url("/slack"), receiver.url("/ding?access_token=x"),
                     receiver.url("/feishu")));
  receiver.answer("/ding", {200, R"({"errcode":0,"errmsg":"ok"})"});
  receiver.answer("/feishu", {200, R"({"code":0,"msg":"success","data":{}})"});
  EXPECT_THAT(out({"run"}, 1), Not(HasSubstr("not reached")));
  const std::string secret = "SECfrom-a-file";
  const std::string text = receiver.taken(hook).at(0).at("text");
  const std::string line = "  the command exited with status 1: <!channel> & <at user_id=all> 表";
  ASSERT_THAT(text, HasSubstr(line));

  const Posted plain = receiver.posted("/signed").at(0);
  EXPECT_THAT(plain.head, HasSubstr("X-Daysync-Signature: sha256=" +
                                    signature(secret, plain.body, "od -An -v -tx1 | tr -d ' \n'") + "\r\n"));

  const Json slack = receiver.taken("/slack").at(0);
  EXPECT_THAT(slack.value("text", ""), HasSubstr("&lt;!channel&gt; &amp; &lt;at user_id=all&gt; 表"));
  EXPECT_EQ(slack.at("mrkdwn"), false);

  const Posted ding = receiver.posted("/ding").at(0);
  EXPECT_EQ(ding.json(), (Json{{"msgtype", "text"}, {"text", {{"content", text}}}}));
  std::smatch query;
  ASSERT_TRUE(std::regex_match(ding.target, query,
                               std::regex(R"(/ding\?access_token=x&timestamp=(\d{13})&sign=(.*))")));
  EXPECT_EQ(query.str(2), signature(secret, query.str(1) + "\n" + secret,
                                    "base64 -w0 | sed 's,+,%2B,g; s,/,%2F,g; s,=,%3D,g'"));

  const Json feishu = receiver.taken("/feishu").at(0);
  const std::string timestamp = feishu.at("timestamp");
  EXPECT_EQ(timestamp.size(), 10);
  EXPECT_EQ(feishu.at("sign"), signature(timestamp + "\n" + secret, "", "base64 -w0"));
  EXPECT_EQ(feishu.at("msg_type"), "post");
  EXPECT_EQ(feishu.at("/content/post/zh_cn/content/1/0"_json_pointer),
            (Json{{"tag", "text"}, {"text", line}}));
}

TEST_F(Delivery, AMessageStaysWithinTheServicesLimitsHoweverMuchHasFailed) {
  std::string nodes = "nodes:\n";
  for (int i = 0; i < 40; ++i) {
    nodes +=
        fmt::format("  n{}: {{kind: shell, command: 'printf \"&表%.0s\" $(seq 200); exit {}'}}\n", i, i + 1);
  }
  define(nodes);
  out({"run"}, 1);
  const Json last = receiver.taken(hook).at(9);
  EXPECT_EQ(last.at("causes").size(), 31);
  EXPECT_LT(last.value("text", "").size(), 3200);
  EXPECT_THAT(last.value("text", ""), HasSubstr("\n... and more: daysync why"));
}

TEST_F(Delivery, TheTestCommandSaysHowEachChannelAnsweredEvenInsideAnHttp200) {
  define("", fmt::format(R"(  ding: {{kind: dingtalk, url: '{}'}}
  feishu: {{kind: feishu, url: '{}'}}
  mistaken: {{kind: feishu, url: '{}'}}
  slack: {{kind: slack, url: '{}'}}
  unset: {{kind: slack, url_env: DAYSYNC_TEST_NO_SUCH_URL}}
)",
                         receiver.url("/ding"), receiver.url("/feishu"), receiver.url("/page"),
                         receiver.url("/slack")));
  receiver.answer("/ding", {200, R"({"errcode":310000,"errmsg":"sign not match"})"});
  receiver.answer("/feishu", {200, R"({"code":19024,"msg":"Key Words Not Found"})"});
  receiver.answer("/slack", {404, "no_service"});
  const std::string report = out({"test-alert"}, 1);
  for (const char* line :
       {"ding: error 310000: sign not match\n", "feishu: error 19024: Key Words Not Found\n",
        "mistaken: HTTP 200, but not this service's answer: ok\n", "ops: sent\n",
        "slack: HTTP 404: no_service\n", "DAYSYNC_TEST_NO_SUCH_URL is not set\n"}) {
    EXPECT_THAT(report, HasSubstr(line));
  }
  project.start_daemon({"--no-schedule"}, {{"DAYSYNC_TEST_NO_SUCH_URL", receiver.url("/set")}});
  EXPECT_EQ(out({"test-alert", "--channel", "unset"}), "unset: sent\n");
  EXPECT_THAT(project.daysync({"test-alert", "--channel", "opps"}).err, HasSubstr("did you mean \"ops\"?"));
}

TEST_F(Delivery, ACommandGetsTheAlertAsDataAndNoCommandGetsAChannelsSecrets) {
  define("nodes:\n  a: {kind: shell, command: 'echo \"[$HOOK] $(cat url) \\$(touch pasted)\"; exit 1'}\n",
         R"(  kept: {kind: webhook, url_env: HOOK}
  pager:
    command: |
      cat > alert.json
      printf '%s|%s|%s' "$DAYSYNC_ALERT_EVENT" "$DAYSYNC_ALERT_TITLE" "$DAYSYNC_ALERT_TEXT" > variables
)");
  project.folder().write("url", receiver.url("/kept"));
  Command run = project.command({"run"});
  run.env["HOOK"] = receiver.url("/kept");
  EXPECT_EQ(run_process(run).exit_code, 1);
  const Json alert = Json::parse(read_file(project.folder().path() / "alert.json"));
  EXPECT_EQ(alert, receiver.taken("/kept").at(0));
  EXPECT_EQ(alert.at("causes").at(0).at("reason"),
            "the command exited with status 1: [] *** $(touch pasted)");
  EXPECT_EQ(read_file(project.folder().path() / "variables"), "failure|a failed|" + alert.value("text", ""));
  EXPECT_FALSE(std::filesystem::exists(project.folder().path() / "pasted"));
}

}  // namespace
}  // namespace daysync::testing
