#include "core/config/url.hpp"

#include <fmt/format.h>

#include <array>

#include "tests/fuzz/fuzz.hpp"

namespace daysync {
namespace {

ConnectionUrl parsed(std::string_view url) {
  static const Connector server{.name = "server", .schemes = {"server"}, .url_options = {"socket"}};
  static const Connector file{.name = "file", .schemes = {"file"}, .address = Connector::Address::file};
  return parse_url(url, std::array{&server, &file}, "/base");
}

std::string percent_encoded(std::string_view text) {
  std::string result;
  for (const char c : text) result += fmt::format("%{:02x}", static_cast<unsigned char>(c));
  return result;
}

void check_url(std::string_view input) {
  const auto url = unless_refused([&] { return parsed(input); });
  if (!url) return;
  const Endpoint& endpoint = url->endpoint;
  const std::string password = endpoint.password.value_or("");
  const std::string all =
      endpoint.host + endpoint.user + password + endpoint.database + endpoint.path.string();
  require(all.find('\0') == std::string::npos, "no driver is given a NUL");
  if (url->connector->address == Connector::Address::file) {
    require(endpoint.path.is_absolute(), "a file's path is absolute");
    return;
  }
  const Endpoint again =
      parsed(fmt::format("server://{}:{}@{}/{}", percent_encoded(endpoint.user), percent_encoded(password),
                         percent_encoded(endpoint.host), percent_encoded(endpoint.database)))
          .endpoint;
  require(again.user == endpoint.user && again.password == password && again.host == endpoint.host &&
              again.database == endpoint.database,
          "every part reads back as it is escaped");
}

// The input is the middle of a password that someone did not escape.
void check_secrecy(std::string_view input) {
  try {
    parsed(fmt::format("server://user:s3cret{}s3cret@host/db", input));
  } catch (const Error& error) {
    require((error.what() + error.hint()).find("s3cret") == std::string::npos,
            "no message repeats a password");
  }
}

}  // namespace
}  // namespace daysync

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  daysync::check_url(daysync::as_text(data, size));
  daysync::check_secrecy(daysync::as_text(data, size));
  return 0;
}
