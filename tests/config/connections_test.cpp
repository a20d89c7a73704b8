#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "core/config/url.hpp"
#include "core/error.hpp"
#include "tests/config/loading.hpp"

namespace daysync::testing {
namespace {

using Connections = Loading;

ConnectionUrl parsed_url(std::string_view url) {
  return parse_url(url, sample_connectors(), "/etc/daysync");
}

// user|password|host|port|database, or the message.
std::string parts_of_url(std::string_view url) {
  try {
    const auto endpoint = parsed_url(url).endpoint;
    return fmt::format("{}|{}|{}|{}|{}", endpoint.user, endpoint.password.value_or("-"), endpoint.host,
                       endpoint.port.value_or(0), endpoint.database);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Url, ReadsEachPart) {
  EXPECT_EQ(parts_of_url("mysql://sync:pw@db.example:3306/shop"), "sync|pw|db.example|3306|shop");
  EXPECT_EQ(parts_of_url(" Postgres://h "), "|-|h|0|");
  EXPECT_EQ(parts_of_url("postgresql:///dw"), "|-||0|dw");
  EXPECT_EQ(parts_of_url("mysql://u:@[::1]:1/d"), "u||::1|1|d");
  EXPECT_EQ(parts_of_url("postgresql://a%40b:%2f+%25@%2Frun/%E4%BB%93"), "a@b|/+%|/run|0|仓");
  EXPECT_EQ(parts_of_url("mysql://h:1/d?user=me@corp&password=a@b"), "me@corp|a@b|h|1|d");
  EXPECT_EQ(parsed_url("mysql:///d?socket=/run/a%20b").endpoint.options.at("socket"), "/run/a b");
}

TEST(Url, APasswordNeedsNoEscapesWhereItsEndIsClear) {
  for (const char* password :
       {"p@ss", "a:b", "a/b", "a#b", "a?b", "100%", "5%z", "a b", "[x]", "p@s/s", "12/x", "a&b=c"}) {
    EXPECT_EQ(parts_of_url(fmt::format("mysql://u:{}@h/d", password)), fmt::format("u|{}|h|0|d", password));
  }
}

TEST(Url, AnUnclearOneIsRefusedRatherThanSentToAnotherHost) {
  for (const char* url :
       {"mysql://u:p@h/d@x", "mysql://u:12/x@h", "mysql://h:1/d?usr=me@corp", "mysql://u:p@h/d?x@y"}) {
    EXPECT_EQ(parts_of_url(url), "cannot tell where the URL's password ends") << url;
  }
}

TEST(Url, AnyEscapedPasswordComesBack) {
  std::mt19937 random(1);  // NOLINT(*-msc*)
  for (int round = 0; round < 500; ++round) {
    std::string password;
    std::string escaped;
    for (auto left = random() % 12; left > 0; --left) {
      password += static_cast<char>(1 + (random() % 127));
      escaped += fmt::format("%{:02x}", int{password.back()});
    }
    ASSERT_EQ(parsed_url("mysql://u:" + escaped + "@h/d").endpoint.password, password);
    ASSERT_EQ(parsed_url("mysql://h/d?password=" + escaped).endpoint.password, password);
  }
}

TEST(Url, AFileIsRelativeToTheConfiguration) {
  EXPECT_EQ(parsed_url("sqlite:./a b.db").endpoint.path, "/etc/daysync/a b.db");
  EXPECT_EQ(parsed_url("sqlite:///var/a%3F.db").endpoint.path, "/var/a?.db");
  EXPECT_EQ(parsed_url("sqlite:/var/a.db").endpoint.path, "/var/a.db");
}

TEST(Url, FaultsAreNamedWithoutThePassword) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"u:secret@h/d", "the URL does not begin with a known scheme"},
      {"jdbc:mysql://u:secret@h/d", "this is a JDBC URL"},
      {"mysql:u:secret@h", "the URL lacks \"//\" after its scheme"},
      {"mysql://u:secret/d", "the URL's port is not a number from 1 to 65535"},
      {"mysql://h:65536", "the URL's port is not a number from 1 to 65535"},
      {"mysql://u:secret@[::1/d", "the URL's IPv6 address is malformed"},
      {"mysql://u:secret@a,b/d", "the URL's host is not one name or address"},
      {"mysql://u:sec%00ret@h", "a % escape in the URL gives a NUL or text that is not UTF-8"},
      {"mysql://u:${SECRET}@h", "variables are not expanded in a URL"},
      {"mysql://h?password=a&secret", "option 2 of the URL is unknown"},
      {"mysql://h/d&password=secret", "the URL's password option is not set apart"},
      {"mysql://h/d?user=u;password=secret", "the URL's password option is not set apart"},
      {"mysql://h?password:secret", "option 1 of the URL is unknown"},
      {"mysql://u:secret@h?password=secret", "the URL gives the password twice"},
      {"mysql://h?sslmode=off&tls=verify", "the URL sets tls twice"},
      {"sqlite::memory:", "the URL names no file"},
      {"sqlite://u:secret@h/d", "the URL names no file"},
      {"sqlite:~/a.db", "~ and variables are not expanded in a path"}};
  for (const auto& [url, message] : cases) EXPECT_EQ(parts_of_url(url), message) << url;
}

TEST_F(Connections, AMapSetsTheRest) {
  const auto loaded = config(R"(timezone: Asia/Shanghai
connections:
  a: {url: "mysql://h", max_runs: 2, timezone: UTC, tls: verify-ca, tls_ca: ca.pem}
  b: mysql://h
)");
  const auto& a = loaded.connections.at("a");
  EXPECT_EQ(a.name(), "a");
  EXPECT_EQ(a.max_runs, 2);
  EXPECT_EQ(a.zone.name(), "UTC");
  EXPECT_EQ(a.endpoint.tls_ca, folder.path() / "ca.pem");
  EXPECT_EQ(loaded.connections.at("b").zone.name(), "Asia/Shanghai");
}

TEST_F(Connections, AnAuthorityIsNeverIgnored) {
  const auto tls = [&](std::string_view text) {
    return config(fmt::format("connections:\n  a: {}", text)).connections.at("a").endpoint.tls;
  };
  EXPECT_EQ(tls("mysql://h"), Tls::prefer);
  EXPECT_EQ(tls("{url: 'mysql://h', tls: no}"), Tls::off);
  EXPECT_EQ(tls("mysql://h?ssl-mode=VERIFY_IDENTITY"), Tls::verify);
  EXPECT_EQ(tls("mysql://h?sslmode=require"), Tls::require);
  EXPECT_EQ(tls("mysql://h?sslmode=require&sslrootcert=ca.pem"), Tls::verify_ca);
  EXPECT_EQ(tls("mysql://h?ssl-ca=ca.pem"), Tls::verify);
  EXPECT_EQ(problems("connections:\n  a: mysql://h?tls=prefer&tls_ca=x"),
            "daysync.yaml:2: a certificate authority is given, but this TLS mode checks no certificate\n"
            "hint: set tls to verify or verify-ca, or remove the authority");
  EXPECT_EQ(
      problems("connections:\n  a: {url: 'mysql://h', tls: yes}"),
      "daysync.yaml:2: tls: unknown TLS mode\nhint: use one of: off, prefer, require, verify-ca, verify");
}

TEST_F(Connections, APasswordIsReadWhenItIsNeeded) {
  const auto loaded = config(
      "connections:\n  env: {url: 'mysql://h', password_env: CONFIG_TEST_PASSWORD}\n"
      "  file: {url: 'mysql://h', password_file: pw}");
  const auto password = [&](const char* name) -> std::string {
    try {
      return loaded.connections.at(name).endpoint_with_password().password.value();
    } catch (const Error& error) {
      return error.what();
    }
  };
  EXPECT_EQ(password("env"), "connection env: the environment variable CONFIG_TEST_PASSWORD is not set");
  ASSERT_EQ(setenv("CONFIG_TEST_PASSWORD", " a ", 1), 0);
  EXPECT_EQ(password("env"), " a ");
  ASSERT_EQ(unsetenv("CONFIG_TEST_PASSWORD"), 0);
  EXPECT_EQ(
      password("file"),
      fmt::format("connection file: password_file {}/pw: cannot read the file: No such file or directory",
                  folder.path().string()));
  for (const auto& [content, expected] :
       {std::pair{" a ", " a "}, {"a\n", "a"}, {"\uFEFFa\r\n", "a"}, {"a\n\n", "a\n"}}) {
    folder.write("pw", content);
    EXPECT_EQ(password("file"), expected);
  }
}

TEST_F(Connections, KeysThatContradictEachOtherAreRefused) {
  EXPECT_EQ(problems("connections:\n  a: {url: 'mysql://u:p@h', password_env: P}\n"
                     "  b: {url: 'sqlite:a', tls: verify}\n  c: {max_runs: 1}"),
            R"(daysync.yaml:2: password_env: the connection already has a password
hint: keep one of: the URL's password, password_env, password_file
daysync.yaml:3: tls does not apply to a connection to files
hint: remove it
daysync.yaml:4: connection "c" has no url
hint: add "url: ...")");
}

TEST_F(Connections, APasswordInTheWrongPlaceIsNotShown) {
  for (const char* yaml :
       {"connections:\n  mysql://u:secret@h/d:", "connections:\n  mysql://u:secret@h/d: a",
        "connections: {a: mysql://u:x,secret,secret,y@h/d}",
        "connections:\n  a: {url: mysql://u:x,secret,y@h/d}",
        "connections:\n  a:\n    url:mysql://u:secret@h/d", "connections:\n  a: {url:mysql://u:secret@h/d}",
        "connections:\n  a: {url: 'mysql://h', password: secret}",
        "connections:\n  a: {url: 'mysql://h', password:secret}",
        "connections:\n  a: {url: 'mysql://h', password_env: secret!}",
        "connections:\n  a:\n    password: *secret", "connections:\n  a:\n    password: !secret",
        "connections:\n  a: mysql://u:x: secret@h",
        "nodes:\n  n:\n    kind: full\n    from: mysql://u:secret@h/d.t",
        "defaults:\n  connection: mysql://u:secret@h", "defaults:\n  schedule: mysql://u:secret@h",
        "state_dir: 'mysql://u:secret@h\nworkers: 1\n"}) {
    const auto shown = problems(yaml);
    EXPECT_NE(shown, "") << yaml;
    EXPECT_EQ(shown.find("secret"), std::string::npos) << shown;
  }
}

}  // namespace
}  // namespace daysync::testing
