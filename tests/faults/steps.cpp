#include "steps.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "core/error.hpp"

namespace daysync::testing {
namespace {

constexpr std::size_t bulk_size = 4096;
constexpr std::array<const char*, 5> place_names{"source", "warehouse", "scratch", "state_dir", "output"};
constexpr std::array<const char*, 7> call_names{"send", "receive", "read", "write",
                                                "sync", "unlink",  "sleep"};

// The first words of the SQL in a message, less numbers and the names that have some. Empty if it holds none.
std::string statement_in(std::string_view message) {
  std::size_t begin = std::string_view::npos;
  for (const char* verb :
       {"SELECT",   "WITH",      "INSERT",  "UPDATE",  "DELETE",   "MERGE",   "COPY",  "CREATE",
        "ALTER",    "DROP",      "LOCK",    "SET ",    "SHOW",     "BEGIN",   "START", "COMMIT",
        "ROLLBACK", "SAVEPOINT", "RELEASE", "ANALYZE", "TRUNCATE", "DECLARE", "FETCH", "CLOSE"}) {
    begin = std::min(begin, message.find(verb));
  }
  if (begin == std::string_view::npos) return {};
  std::string words;
  std::string word;
  for (const char letter : std::string(message.substr(begin, message.find('\0', begin) - begin)) + " ") {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      word += letter;
      continue;
    }
    if (!word.empty() && word.find_first_of("0123456789") == std::string::npos) words += " " + word;
    word.clear();
    if (words.size() > 60) break;
  }
  return words.empty() ? words : words.substr(1);
}

std::uint16_t port_of(int socket, decltype(&getsockname) end) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  return end(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0 ? ntohs(address.sin_port) : 0;
}

// False if the process died first.
bool receive_notice(HeldStep& step, CallNotice& notice) {
  iovec content{&notice, sizeof notice};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{
      .msg_iov = &content, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  if (recvmsg(step.channel.get(), &message, MSG_CMSG_CLOEXEC) != sizeof notice) return false;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
    int socket = -1;
    std::memcpy(&socket, CMSG_DATA(header), sizeof socket);
    step.socket = OwnedDescriptor(socket);
  }
  step.call = notice.call;
  step.head.assign(notice.head.data(), std::min(notice.size, notice.head.size()));
  return true;
}

}  // namespace

void HeldStep::fail(int error) const {
  // Only a process that is dead misses it.
  static_cast<void>(send(channel.get(), &error, sizeof error, MSG_NOSIGNAL));
}

Steps::Steps(const Stage& stage)
    : stage_(stage), listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  stage.tripwire_socket().string().copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    throw Error(ErrorCode::internal, "cannot listen on " + stage.tripwire_socket().string());
  }
}

Steps::~Steps() {
  unlink(stage_.tripwire_socket().c_str());
}

std::optional<HeldStep> Steps::next() {
  for (pollfd waiting{.fd = listener_.get(), .events = POLLIN}; poll(&waiting, 1, 3) > 0;) {
    HeldStep step;
    step.channel = OwnedDescriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    CallNotice notice;
    ucred caller{};
    socklen_t size = sizeof caller;
    if (getsockopt(step.channel.get(), SOL_SOCKET, SO_PEERCRED, &caller, &size) != 0 ||
        !receive_notice(step, notice)) {
      continue;
    }
    // A worker leads a session, to which a shell node's processes belong too.
    step.by_daemon = caller.pid == stage_.daemon().pid();
    if (const pid_t leader = getsid(caller.pid); !step.by_daemon && leader > 0 && leader != getsid(0))
      worker_ = leader;
    step.worker = worker_;

    std::error_code gone;
    const auto file =
        std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", caller.pid, notice.descriptor), gone);
    const bool matters =
        step.on_network() ? describe_message(step, notice.size)
                          : describe_file_call(step, step.call == Call::unlink ? step.head : file.string());
    if (!matters || worker_ == 0) continue;
    step.label = fmt::format("{}: {}", place_names.at(static_cast<std::size_t>(step.place)), step.label);
    step.repeat = repeats_[step.label]++;
    return step;
  }
  return std::nullopt;
}

// Where one server is both source and warehouse, only the name of the database in the login tells them apart.
bool Steps::describe_message(HeldStep& step, std::size_t size) {
  step.port = port_of(step.socket.get(), getsockname);
  Conversation& conversation = conversations_[step.port];
  const TestDatabase& source = stage_.source().database();
  const TestDatabase& warehouse = stage_.warehouse().database();
  if (!conversation.place && source.server().port != warehouse.server().port) {
    const std::uint16_t server = port_of(step.socket.get(), getpeername);
    conversation.place = server == source.server().port ? Place::source : Place::warehouse;
  } else if (!conversation.place) {
    if (step.head.contains(source.name())) conversation.place = Place::source;
    if (step.head.contains(warehouse.name())) conversation.place = Place::warehouse;
  }
  if (!conversation.place) return false;

  step.place = *conversation.place;
  step.bulk = size >= bulk_size;
  if (step.call == Call::receive) {
    step.label = "reply to " + conversation.statement;
  } else if (const std::string statement = statement_in(step.head); statement.empty()) {
    step.label = "more after " + conversation.statement;
  } else {
    step.label = conversation.statement = statement;
  }
  return true;
}

bool Steps::describe_file_call(HeldStep& step, const std::string& path) const {
  const auto is_of = [&](const Site& site) {
    return site.is_file() && path.starts_with(site.database().endpoint().path.string());
  };
  const std::filesystem::path file = path;
  std::string name = file.extension();
  if (is_of(stage_.source())) {
    step.place = Place::source;
  } else if (is_of(stage_.warehouse()) || step.call == Call::sleep) {
    step.place = Place::warehouse;
  } else if (path.starts_with(stage_.state_folder().string())) {
    step.place = name.empty() && !is_directory(file) ? Place::scratch : Place::state;
  } else if (step.by_daemon || step.call != Call::write) {
    return false;
  } else {
    // What a worker reports, or its command prints.
    name = step.head.substr(0, std::min<std::size_t>(step.head.find_first_of("0123456789\n"), 12));
  }
  step.label =
      fmt::format("{}{}{}", step.by_daemon ? "the daemon's " : "",
                  call_names.at(static_cast<std::size_t>(step.call)), name.empty() ? name : " " + name);
  return true;
}

}  // namespace daysync::testing
