#include "daemon/system/event_loop.hpp"

#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cerrno>
#include <utility>

namespace daysync {
namespace {

struct PendingTimer {
  boost::asio::steady_timer timer;
  EventLoop::Callback callback;
};

class ReadWatch : public std::enable_shared_from_this<ReadWatch> {
 public:
  ReadWatch(boost::asio::io_context& context, int descriptor, EventLoop::Callback callback)
      : stream_(context, descriptor), callback_(std::move(callback)) {}
  ~ReadWatch() { stream_.release(); }

  void wait() {
    stream_.async_wait(boost::asio::posix::descriptor_base::wait_read,
                       [weak = weak_from_this()](const boost::system::error_code&) {
                         // No reference is held across the call, so that the callback can end the watch
                         // before it closes the descriptor.
                         if (weak.expired()) return;
                         const EventLoop::Callback callback = weak.lock()->callback_;
                         callback();
                         if (const auto self = weak.lock()) self->wait();
                       });
  }

 private:
  boost::asio::posix::stream_descriptor stream_;
  EventLoop::Callback callback_;
};

struct SignalWatch {
  Descriptor signals;
  EventLoop::Subscription subscription;
};

}  // namespace

EventLoop::EventLoop() : context_(std::make_unique<boost::asio::io_context>(1)) {}
EventLoop::~EventLoop() = default;

EventLoop::Subscription EventLoop::after(std::chrono::milliseconds delay, Callback callback) {
  auto pending = std::make_shared<PendingTimer>(
      PendingTimer{.timer = boost::asio::steady_timer(*context_, delay), .callback = std::move(callback)});
  pending->timer.async_wait([weak = std::weak_ptr(pending)](const boost::system::error_code&) {
    if (const auto self = weak.lock()) self->callback();
  });
  return pending;
}

EventLoop::Subscription EventLoop::when_readable(const Descriptor& descriptor, Callback callback) {
  auto watch = std::make_shared<ReadWatch>(*context_, descriptor.get(), std::move(callback));
  watch->wait();
  return watch;
}

// Not Asio's signal_set, whose handlers a forked worker would inherit.
EventLoop::Subscription EventLoop::on_signals(std::initializer_list<int> signals,
                                              std::function<void(int)> callback) {
  const sigset_t set = signal_set(signals);
  checked(::sigprocmask(SIG_BLOCK, &set, nullptr), "block signals");
  auto watch = std::make_shared<SignalWatch>();
  watch->signals = Descriptor(checked(::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC), "watch signals"));
  watch->subscription =
      when_readable(watch->signals, [number = watch->signals.get(), deliver = std::move(callback)] {
        signalfd_siginfo info{};
        if (::read(number, &info, sizeof info) > 0) deliver(static_cast<int>(info.ssi_signo));
      });
  return watch;
}

void EventLoop::run_until(const std::function<bool()>& done) {
  while (!done()) {
    context_->restart();
    if (context_->run_one() == 0) throw Error(ErrorCode::internal, "the event loop has nothing to wait for");
  }
}

Alarm::Alarm(EventLoop& loop, EventLoop::Callback ring)
    : timer_(checked(::timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC), "make a timer")),
      subscription_(loop.when_readable(timer_, [this, notify = std::move(ring)] {
        std::uint64_t expirations = 0;
        if (::read(timer_.get(), &expirations, sizeof expirations) > 0 || errno == ECANCELED) notify();
      })) {}

void Alarm::set(std::optional<Instant> time) {
  using namespace std::chrono;
  // A timer that is not armed would miss a step of the clock, and zero would disarm it.
  const auto since_epoch =
      std::max(time.value_or(wall_time() + days(365)).time_since_epoch(), microseconds(1));
  const itimerspec setting{.it_value = {.tv_sec = floor<seconds>(since_epoch).count(),
                                        .tv_nsec = nanoseconds(since_epoch % seconds(1)).count()}};
  const int flags = TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET;
  if (::timerfd_settime(timer_.get(), flags, &setting, nullptr) == 0) return;
  if (errno != ECANCELED) throw_errno("set a timer");
  set(Instant{});  // the clock was stepped since the last ring, so ring now
}

}  // namespace daysync
