#include "daemon/http/client.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cerrno>
#include <limits>

#include "daemon/http/router.hpp"

namespace daysync {
namespace {

using ClientSocket = boost::asio::local::stream_protocol::socket;

bool connect_to_engine(ClientSocket& socket, const StateFolder& folder) {
  if (::access(folder.socket().c_str(), F_OK) != 0 && errno == ENOENT) return false;
  boost::system::error_code error;
  socket.connect({folder.socket_address().path}, error);
  if (!error) return true;
  if (error.value() == ENOENT || error.value() == ECONNREFUSED) return false;
  throw Error(ErrorCode::rejected,
              fmt::format("cannot reach {}: {}", folder.socket().string(), error.message()),
              error.value() == EACCES ? "use sudo, or join the group that owns the state folder" : "");
}

Json read_engine_reply(ClientSocket& socket, const ProgressHandler& progress) {
  boost::beast::flat_buffer buffer;
  buffer.reserve(65536);
  boost::beast::http::response_parser<boost::beast::http::string_body> parser;
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  std::optional<Json> document;
  boost::system::error_code error;
  while (!document && !error && !parser.is_done()) {
    boost::beast::http::read_some(socket, buffer, parser, error);
    std::string& body = parser.get().body();
    if (!body.ends_with('\n')) continue;
    take_json_lines(body, [&](Json line) {
      if (line.contains("progress")) {
        progress(line.at("progress"));
      } else {
        document = std::move(line);
      }
    });
  }
  if (document) return std::move(*document);
  throw Error(ErrorCode::unavailable, "the daemon went away before it had answered",
              "its next start goes on with any runs; to see where they stand: daysync status");
}

}  // namespace

std::optional<Json> call_through_socket(const StateFolder& folder, std::string_view command,
                                        const Json& arguments, const ProgressHandler& progress) {
  boost::asio::io_context context;
  ClientSocket socket(context);
  if (!connect_to_engine(socket, folder)) return std::nullopt;
  const std::string body = json_line(arguments);
  const std::string request = fmt::format(
      "POST {}{} HTTP/1.1\r\nHost: daysync\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
      api_prefix, command, body.size(), body);
  boost::system::error_code explained_by_the_reply;
  boost::asio::write(socket, boost::asio::buffer(request), explained_by_the_reply);
  return read_engine_reply(socket, progress);
}

}  // namespace daysync
