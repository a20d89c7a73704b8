#include "daemon/web/gate.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "daemon/system/posix.hpp"

namespace daysync {
namespace {

// Digests have one length, so comparing them tells nothing of the token's.
std::string digest_of(std::string_view token) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return {digest.begin(), digest.end()};
}

// An empty file is one that a crash left half made.
void make_token(const std::filesystem::path& path) {
  const std::string action = "make " + path.string();
  const Descriptor file(
      checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600), action));
  checked(::fchmod(file.get(), 0600), action);
  if (::lseek(file.get(), 0, SEEK_END) > 0) return;
  std::array<unsigned char, 32> bytes{};
  checked(::getentropy(bytes.data(), bytes.size()), action);
  if (!write_all(file.get(), fmt::format("{:02x}\n", fmt::join(bytes, "")))) throw_errno(action);
  checked(::fsync(file.get()), action);
}

}  // namespace

WebGate::WebGate(const WebSettings& settings) : hosts_(settings.hosts) {
  if (settings.makes_token) make_token(settings.kept.file);
  token_digest_ = digest_of(settings.token());
}

// Another site can make its own name lead here, but it cannot own an address or localhost.
std::optional<WebGate::Refusal> WebGate::check_site(const HttpRequest& request) const {
  const std::string authority = lowercase(request.header("host"));
  const std::string host = host_of(authority);
  const bool known = host == "localhost" || is_ip_address(host) || std::ranges::count(hosts_, host) > 0;
  if (!known || authority.contains(',')) {
    return Refusal{.message = "daysync does not answer to this host's name",
                   .hint = "use its IP address, or add the name to `hosts` under `web`"};
  }
  const std::string origin = lowercase(request.header("origin"));
  const auto is_origin = [&](const std::string& name) {
    return origin == "http://" + name || origin == "https://" + name;
  };
  // A proxy may have replaced Host with our address.
  if (origin.empty() || is_origin(authority) || std::ranges::any_of(hosts_, is_origin)) return std::nullopt;
  return Refusal{.message = "the request comes from another site",
                 .hint = "behind a proxy, pass Host on, and add its name to `hosts` under `web`"};
}

std::optional<WebGate::Refusal> WebGate::check_caller(const HttpRequest& request) const {
  if (auto refusal = check_site(request)) return refusal;
  const std::string_view site = request.header("sec-fetch-site");
  if (!site.empty() && site != "same-origin" && site != "none") {
    return Refusal{.message = "the request comes from another site"};
  }
  constexpr std::string_view scheme = "Bearer ";
  const std::string_view credentials = request.header("authorization");
  if (!equal_ignoring_case(credentials.substr(0, scheme.size()), scheme)) {
    return Refusal{.status = 401,
                   .message = "this needs the token",
                   .hint = "send it as \"Authorization: Bearer TOKEN\""};
  }
  const std::string digest = digest_of(trimmed(credentials.substr(scheme.size())));
  if (CRYPTO_memcmp(digest.data(), token_digest_.data(), digest.size()) == 0) return std::nullopt;
  return Refusal{.status = 401, .message = "the token is wrong"};
}

}  // namespace daysync
