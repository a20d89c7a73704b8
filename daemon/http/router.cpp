#include "daemon/http/router.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>

#include "core/text.hpp"
#include "daemon/api/api.hpp"

namespace daysync {
namespace {

constexpr int deepest_request = 16;

Json parse_request_body(std::string_view body) {
  if (trimmed(body).empty()) return Json::object();
  Json arguments = Json::parse(body, [](int depth, Json::parse_event_t event, const Json&) {
    if (depth > deepest_request) {
      throw Error(ErrorCode::usage, fmt::format("the body is nested more than {} deep", deepest_request));
    }
    // No argument is an object, and with a callback the parser takes quadratic time over a list of them.
    if (depth > 0 && event == Json::parse_event_t::object_start) {
      throw Error(ErrorCode::usage, "no argument takes an object");
    }
    return true;
  });
  if (!arguments.is_object()) throw Error(ErrorCode::usage, "the body must be a JSON object");
  return arguments;
}

std::string query_word(std::string_view text) {
  std::string word;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      word += text[at] == '+' ? ' ' : text[at];
      continue;
    }
    const std::string digits = fmt::format("{:?<2}", text.substr(at + 1, 2));
    boost::algorithm::unhex(digits, std::back_inserter(word));
    at += 2;
  }
  return word;
}

void add_query_arguments(std::string_view query, Json& arguments) {
  while (!query.empty()) {
    const std::string_view pair = query.substr(0, query.find('&'));
    query.remove_prefix(std::min(pair.size() + 1, query.size()));
    if (pair.empty()) continue;
    const std::size_t equals = pair.find('=');
    const std::string name = query_word(pair.substr(0, equals));
    const std::string value = equals == std::string_view::npos ? "true" : query_word(pair.substr(equals + 1));
    if (name == "node" || name == "nodes") {
      arguments["nodes"].push_back(value);
    } else {
      arguments[name] = value;
    }
  }
}

}  // namespace

Route route_request(std::string_view method, std::string_view target, std::string_view body) {
  const std::string_view path = target.substr(0, target.find('?'));
  const std::string_view command = path.starts_with(api_prefix) ? path.substr(api_prefix.size()) : "";
  const std::optional<Access> access = access_for(command);
  if (!access) return {.refusal_status = 404, .refusal = "there is no such path; try /v1/status"};
  if (method != "POST" && (method != "GET" || access != Access::read)) {
    return {.refusal_status = 405,
            .refusal = fmt::format("{} takes {}", path, access == Access::read ? "GET or POST" : "POST")};
  }
  try {
    Route route{.command = std::string(command), .arguments = parse_request_body(body)};
    add_query_arguments(target.substr(std::min(path.size() + 1, target.size())), route.arguments);
    return route;
  } catch (const Error& error) {
    return {.refusal_status = 400, .refusal = error.what()};
  } catch (const Json::parse_error& error) {
    return {.refusal_status = 400, .refusal = fmt::format("the body is not JSON: see byte {}", error.byte)};
  } catch (const boost::algorithm::hex_decode_error&) {
    return {.refusal_status = 400, .refusal = "a % in the query is not followed by two hex digits"};
  } catch (const Json::exception& error) {
    return {.refusal_status = 400, .refusal = fmt::format("the arguments cannot be read: {}", error.what())};
  }
}

unsigned http_status_for(const Json& document) {
  if (!document.contains("error")) return 200;
  const auto code = document.at("error").at("code").get<std::string>();
  if (code == to_string(ErrorCode::usage)) return 400;
  if (code == to_string(ErrorCode::conflict)) return 409;
  if (code == to_string(ErrorCode::config)) return 422;
  return code == to_string(ErrorCode::unavailable) ? 503 : 500;
}

}  // namespace daysync
