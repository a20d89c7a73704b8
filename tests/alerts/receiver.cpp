#include "tests/alerts/receiver.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <stdexcept>

namespace daysync::testing {
namespace {

// Nothing if the client leaves first.
std::optional<Posted> read_posted(int client) {
  constexpr std::string_view length_header = "Content-Length: ";
  std::string bytes;
  std::array<char, 4096> buffer{};
  for (ssize_t got = 0; (got = ::read(client, buffer.data(), buffer.size())) > 0;) {
    bytes.append(buffer.data(), got);
    const std::size_t end = bytes.find("\r\n\r\n");
    if (end == std::string::npos) continue;
    const std::size_t length = std::stoul(bytes.substr(bytes.find(length_header) + length_header.size()));
    if (bytes.size() < end + 4 + length) continue;
    const std::size_t target = bytes.find(' ') + 1;
    return Posted{.target = bytes.substr(target, bytes.find(' ', target) - target),
                  .head = bytes.substr(0, end + 2),
                  .body = bytes.substr(end + 4)};
  }
  return std::nullopt;
}

}  // namespace

Receiver::Receiver() : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener_, generic, size) != 0 || ::listen(listener_, 16) != 0 ||
      ::getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] {
    for (int client = 0; (client = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) serve(client);
  });
}

Receiver::~Receiver() {
  ::shutdown(listener_, SHUT_RDWR);
  thread_.join();
  for (const int client : clients_) ::close(client);
  ::close(listener_);
}

void Receiver::serve(int client) {
  clients_.push_back(client);
  std::optional<Posted> request = read_posted(client);
  if (!request) return;
  const std::string path = request->target.substr(0, request->target.find('?'));
  const std::scoped_lock lock(mutex_);
  const Answer& answer = answers_[path];
  request->status = answer.status;
  posted_[path].push_back(*request);
  if (answer.status == 0) return;
  const std::string reply = fmt::format("HTTP/1.1 {} Status\r\nContent-Length: {}\r\n\r\n{}", answer.status,
                                        answer.body.size(), answer.body);
  ::send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
}

std::string Receiver::url(const std::string& target) const {
  return fmt::format("http://127.0.0.1:{}{}", port_, target);
}

void Receiver::answer(const std::string& path, const Answer& answer) {
  const std::scoped_lock lock(mutex_);
  answers_[path] = answer;
}

std::vector<Posted> Receiver::posted(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return posted_.contains(path) ? posted_.at(path) : std::vector<Posted>{};
}

std::vector<nlohmann::json> Receiver::taken(const std::string& path) const {
  std::vector<nlohmann::json> bodies;
  for (const Posted& request : posted(path)) {
    if (request.status == 200) bodies.push_back(request.json());
  }
  return bodies;
}

}  // namespace daysync::testing
