#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/api/reply.hpp"

namespace daysync {

struct HttpRequest {
  std::string method;
  std::string target;
  std::map<std::string, std::string, std::less<>> headers;  // by name in lower case; repeats are joined
  std::string body;

  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  // Empty if there is none.
  std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

// The one answer to a request: the API's reply, or else one of these.
class HttpExchange : public Reply {
 public:
  virtual void respond(std::string_view content_type, std::string_view body) = 0;
  virtual void refuse(unsigned status, const std::string& message, const std::string& hint) = 0;
  // A server-sent event. The stream lasts until the client leaves, or falls far behind.
  virtual void send_event(const nlohmann::json& data) = 0;
};

using HttpHandler = std::function<void(HttpRequest, const std::shared_ptr<HttpExchange>&)>;

}  // namespace daysync
