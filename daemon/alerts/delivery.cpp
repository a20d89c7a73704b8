#include "daemon/alerts/delivery.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "daemon/alerts/webhook.hpp"
#include "daemon/worker/shell_command.hpp"

namespace daysync {
namespace {

constexpr std::chrono::seconds delivery_time_limit(60);

// A file and not a pipe, so that a command need not read it.
void put_on_standard_input(const std::string& text) {
  constexpr std::string_view action = "hand the alert to its command";
  const Descriptor file(checked(::memfd_create("alert", MFD_CLOEXEC), action));
  if (!write_all(file.get(), text) || ::lseek(file.get(), 0, SEEK_SET) != 0) throw_errno(action);
  checked(::dup2(file.get(), STDIN_FILENO), action);
}

Outcome hand_over_alert(const AlertChannel& channel, const std::string& text, ProcessHost& host) {
  const Json document = Json::parse(text);
  if (channel.kind != AlertChannel::Kind::command) return post_alert(channel, document, host.now());
  const auto field = [&](const char* name) { return document.at(name).get<std::string>(); };
  put_on_standard_input(text);
  host.run_shell({.command = channel.command,
                  .directory = channel.directory,
                  .variables = {{"DAYSYNC_ALERT_ID", field("id")},
                                {"DAYSYNC_ALERT_EVENT", field("event")},
                                {"DAYSYNC_ALERT_TITLE", field("title")},
                                {"DAYSYNC_ALERT_TEXT", field("text")}},
                  .hint = "an alert's command must exit with 0, even for an event that it ignores"});
  return {.kind = Outcome::Kind::succeeded};
}

}  // namespace

std::unique_ptr<Worker> start_delivery(WorkerSite site, const Config& config, const AlertChannel& channel,
                                       const std::string& document,
                                       std::function<void(const Outcome&)> ended) {
  const Task task{.config = config,
                  .work = [&](ProcessHost& host) { return hand_over_alert(channel, document, host); }};
  const auto concluded = [notify = std::move(ended)](const WorkerEnd& end) {
    notify(end.result("it took more than a minute"));
  };
  auto worker =
      std::make_unique<Worker>(site.loop, site.turn_lock, task,
                               Worker::Handlers{.reported = [](const Report&) {}, .ended = concluded});
  worker->set_time_limit(delivery_time_limit);
  return worker;
}

}  // namespace daysync
