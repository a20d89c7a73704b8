#include "daemon/alerts/webhook.hpp"

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <memory>

#include "core/error.hpp"
#include "daemon/system/terminal_text.hpp"

namespace daysync {
namespace {

using ChannelKind = AlertChannel::Kind;

constexpr long webhook_timeout_seconds = 20;
constexpr std::size_t most_webhook_reply_bytes = 65536;

struct WebhookRequest {
  std::string url;
  std::string body;
  std::vector<std::string> headers{"Content-Type: application/json; charset=utf-8", "Expect:"};
};

struct WebhookReply {
  long status = 0;
  std::string body;
  curl_off_t retry_after = 0;
};

using Digest = std::array<unsigned char, 32>;

Digest hmac_sha256(std::string_view key, const std::string& message) {
  Digest digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(message.c_str()), message.size(), digest.data(),
           nullptr) == nullptr) {
    throw Error(ErrorCode::internal, "cannot sign the request");
  }
  return digest;
}

std::string base64_of(const Digest& digest) {
  std::array<unsigned char, 45> text{};
  const int size = EVP_EncodeBlock(text.data(), digest.data(), static_cast<int>(digest.size()));
  return {text.begin(), text.begin() + size};
}

std::string query_value(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(curl_easy_escape(nullptr, text.c_str(), 0),
                                                            curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

// Each format is one in which the service takes all of the text as text, and mentions nobody.
WebhookRequest webhook_request(const AlertChannel& channel, const Json& document, Instant now) {
  WebhookRequest request{.url = channel.read_url()};
  const std::string secret = channel.read_secret();
  std::string text = document.at("text");
  Json body = document;
  if (channel.kind == ChannelKind::slack) {
    for (const auto& [sign, entity] :
         {std::pair("&", "&amp;"), std::pair("<", "&lt;"), std::pair(">", "&gt;")}) {
      boost::replace_all(text, sign, entity);
    }
    body = {{"text", text}, {"mrkdwn", false}, {"unfurl_links", false}};
  } else if (channel.kind == ChannelKind::dingtalk) {
    body = {{"msgtype", "text"}, {"text", {{"content", text}}}};
    const auto time = now.time_since_epoch() / std::chrono::milliseconds(1);
    if (!secret.empty()) {
      request.url +=
          fmt::format("{}timestamp={}&sign={}", !request.url.contains('?') ? '?' : '&', time,
                      query_value(base64_of(hmac_sha256(secret, fmt::format("{}\n{}", time, secret)))));
    }
  } else if (channel.kind == ChannelKind::feishu) {
    std::vector<std::string> lines;
    boost::split(lines, text, boost::is_any_of("\n"));
    body = {{"msg_type", "post"}};
    Json& paragraphs = body["content"]["post"]["zh_cn"]["content"];
    for (const std::string& line : lines)
      paragraphs.push_back(Json::array({{{"tag", "text"}, {"text", line}}}));
    const auto time = now.time_since_epoch() / std::chrono::seconds(1);
    if (!secret.empty()) {
      body["timestamp"] = std::to_string(time);
      body["sign"] = base64_of(hmac_sha256(fmt::format("{}\n{}", time, secret), ""));
    }
  }
  request.body = json_line(body);
  request.body.pop_back();
  if (channel.kind == ChannelKind::webhook && !secret.empty()) {
    request.headers.push_back(
        fmt::format("X-Daysync-Signature: sha256={:02x}", fmt::join(hmac_sha256(secret, request.body), "")));
  }
  return request;
}

// The library's own words for a code, unlike its detailed message, quote nothing.
void check_curl(CURLcode code) {
  if (code == CURLE_OK) return;
  throw Error(ErrorCode::unavailable, curl_easy_strerror(code),
              "check the channel's url, and that this machine can reach it");
}

std::size_t keep_reply(char* bytes, std::size_t /*unit*/, std::size_t size, void* body) {
  auto& kept = *static_cast<std::string*>(body);
  kept.append(bytes, std::min(size, most_webhook_reply_bytes - kept.size()));
  return size;
}

WebhookReply send_webhook_request(const WebhookRequest& request) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers)
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  if (!handle || !headers) throw Error(ErrorCode::internal, "cannot start libcurl");
  WebhookReply reply;
  const auto set = [&](CURLoption option, auto value) {
    check_curl(curl_easy_setopt(handle.get(), option, value));
  };
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_POSTFIELDS, request.body.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_USERAGENT, "daysync/" DAYSYNC_VERSION);
  set(CURLOPT_TIMEOUT, webhook_timeout_seconds);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_WRITEFUNCTION, &keep_reply);
  set(CURLOPT_WRITEDATA, &reply.body);
  check_curl(curl_easy_perform(handle.get()));
  check_curl(curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &reply.status));
  check_curl(curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &reply.retry_after));
  return reply;
}

// An error page often repeats the path that was asked for.
std::string quoted_without_url(std::string text, const std::string& url) {
  constexpr std::size_t shortest_token = 6;
  std::vector<std::string> parts;
  boost::split(parts, url, boost::is_any_of("/?&=:@"));
  for (const std::string& part : parts) {
    if (part.size() >= shortest_token) boost::replace_all(text, part, "***");
  }
  return std::string(clipped(printable_line(boost::trim_copy(text)), 200));
}

// Empty if the service took the message. DingTalk and Feishu refuse one inside an HTTP 200.
std::string webhook_refusal(ChannelKind kind, const WebhookReply& reply, const std::string& url) {
  const bool coded = kind == ChannelKind::dingtalk || kind == ChannelKind::feishu;
  const auto [code, message] =
      kind == ChannelKind::dingtalk ? std::pair("errcode", "errmsg") : std::pair("code", "msg");
  const Json answer = coded ? Json::parse(reply.body, nullptr, false) : Json();
  const bool has_code = answer.contains(code) && answer.at(code).is_number_integer();
  if (has_code && answer.at(code) != 0) {
    const bool explained = answer.contains(message) && answer.at(message).is_string();
    return fmt::format("error {}: {}", answer.at(code).dump(),
                       explained ? quoted_without_url(answer.at(message), url) : "no reason was given");
  }
  const bool accepted = reply.status / 100 == 2;
  if (accepted && (has_code || !coded)) return "";
  const std::string body = quoted_without_url(reply.body, url);
  return fmt::format("HTTP {}{}{}{}", reply.status, accepted ? ", but not this service's answer" : "",
                     body.empty() ? "" : ": ", body);
}

}  // namespace

Outcome post_alert(const AlertChannel& channel, const Json& document, Instant now) {
  const WebhookRequest request = webhook_request(channel, document, now);
  const WebhookReply reply = send_webhook_request(request);
  std::string refusal = webhook_refusal(channel.kind, reply, request.url);
  if (refusal.empty()) return {.kind = Outcome::Kind::succeeded};
  const bool passing = reply.status == 429 || reply.status >= 500;
  return {.reason = std::move(refusal),
          .hint = passing ? "" : "check the channel's kind, url and secret",
          .retry_after = std::chrono::seconds(reply.retry_after)};
}

std::chrono::milliseconds pause_between_alerts(ChannelKind kind) {
  // DingTalk silences a robot for ten minutes once it has sent more than 20 in one.
  if (kind == ChannelKind::dingtalk) return std::chrono::milliseconds(3100);
  return std::chrono::seconds(kind == ChannelKind::slack || kind == ChannelKind::feishu ? 1 : 0);
}

}  // namespace daysync
