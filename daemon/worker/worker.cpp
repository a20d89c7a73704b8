#include "daemon/worker/worker.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>
#include "core/job/shared_cause.hpp"

namespace daysync {
namespace {

constexpr std::chrono::seconds worker_grace(5);

}  // namespace

Worker::Worker(EventLoop& loop, const Descriptor& turn_lock, const Task& task, Handlers handlers)
    : loop_(loop), handlers_(std::move(handlers)) {
  try {
    std::array<int, 2> ends{};
    checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "start a worker");
    channel_ = Descriptor(ends[0]);
    const Descriptor other_end(ends[1]);
    checked(::fcntl(channel_.get(), F_SETFL, O_NONBLOCK), "start a worker");
    const pid_t parent = ::getpid();
    pid_ = checked(::fork(), "start a worker");
    if (pid_ == 0) worker_main(task, parent, other_end.get(), turn_lock.get());
    reading_ = loop_.when_readable(channel_, [this] { read_reports(); });
  } catch (const Error& error) {
    end_.outcome = failure_of(error, task.config);
    timer_ = loop_.after({}, [this] { announce_end(); });
  }
}

Worker::~Worker() {
  if (pid_ > 0) kill_and_reap();
}

void Worker::set_time_limit(std::chrono::milliseconds limit) {
  if (pid_ <= 0 || stopping_) return;
  timer_ = loop_.after(limit, [this] {
    end_.timed_out = true;
    stop();
  });
}

void Worker::stop() {
  if (pid_ <= 0 || std::exchange(stopping_, true)) return;
  ::kill(pid_, SIGTERM);
  timer_ = loop_.after(worker_grace, [this] { ::kill(pid_, SIGKILL); });
}

void Worker::resume(const Job& job, Handlers handlers) {
  idle_ = false;
  handlers_ = std::move(handlers);
  if (!write_all(channel_.get(), encode(job))) stop();
}

void Worker::dismiss(std::function<void()> gone) {
  idle_ = false;
  handlers_ = {.reported = [](const Report&) {},
               .ended = [notify = std::move(gone)](const WorkerEnd&) { notify(); }};
  if (::shutdown(channel_.get(), SHUT_WR) != 0) stop();
  set_time_limit(worker_grace);
}

// Only the worker holds the channel's other end, so the channel ends when it dies.
void Worker::read_reports() {
  if (read_available(channel_.get(), unread_)) {
    Report report = take_reports(unread_);
    if (report.outcome) end_.outcome = std::exchange(report.outcome, std::nullopt);
    if (report.rows || !report.receipts.empty()) handlers_.reported(report);
    idle_ = report.idle && !stopping_;
    if (idle_) announce_end();
    return;
  }
  end_.death = "the worker " + describe_wait_status(kill_and_reap());
  announce_end();
}

// Until the child is reaped, no other process or group can have its number.
int Worker::kill_and_reap() {
  ::kill(pid_, SIGKILL);
  ::kill(-pid_, SIGKILL);
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

void Worker::announce_end() {
  if (!idle_) reading_.reset();
  timer_.reset();
  const auto ended = std::move(handlers_.ended);
  ended(std::exchange(end_, {}));
}

}  // namespace daysync
