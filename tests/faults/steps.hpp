#pragma once

#include <unistd.h>

#include <utility>

#include "notice.hpp"
#include "stage.hpp"

namespace daysync::testing {

class OwnedDescriptor {
 public:
  explicit OwnedDescriptor(int number = -1) : number_(number) {}
  OwnedDescriptor(OwnedDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  OwnedDescriptor& operator=(OwnedDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~OwnedDescriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

enum class Place : std::uint8_t { source, warehouse, scratch, state, elsewhere };

// One call of a run, in terms that are the same when the run is repeated.
struct Step {
  Place place = Place::elsewhere;
  Call call = Call::send;
  bool by_daemon = false;
  bool bulk = false;  // rows on their way
  std::string label;  // "warehouse: reply to COMMIT"
  int repeat = 0;     // how many steps of the run had that label before

  bool on_network() const { return call == Call::send || call == Call::receive; }
  bool is(const Step& other) const { return label == other.label && repeat == other.repeat; }
};

// Its process waits for as long as this lives.
struct HeldStep : Step {
  pid_t worker = 0;
  std::uint16_t port = 0;  // the client's
  std::string head;
  OwnedDescriptor channel;
  OwnedDescriptor socket;

  void fail(int error) const;
};

// Sees the steps of the stage's daemon and its workers, from a worker's first step on.
class Steps {
 public:
  explicit Steps(const Stage& stage);
  ~Steps();
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;

  // Nothing if none comes within a few milliseconds.
  std::optional<HeldStep> next();

 private:
  struct Conversation {
    std::optional<Place> place;
    std::string statement = "login";
  };

  bool describe_message(HeldStep& step, std::size_t size);
  bool describe_file_call(HeldStep& step, const std::string& path) const;

  const Stage& stage_;
  OwnedDescriptor listener_;
  pid_t worker_ = 0;
  std::map<std::uint16_t, Conversation> conversations_;
  std::map<std::string, int> repeats_;
};

}  // namespace daysync::testing
