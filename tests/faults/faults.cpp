#include "faults.hpp"

#include <sys/socket.h>

#include <csignal>

namespace daysync::testing {
namespace {

using Filter = std::function<bool(const Stage&, const Step&)>;

const Site& site_at(const Stage& stage, Place place) {
  return place == Place::source ? stage.source() : stage.warehouse();
}

bool needs_space(const Step& step) {
  return step.call == Call::write || step.call == Call::sync;
}

Filter messages_of(Place place) {
  return [place](const Stage&, const Step& step) { return step.place == place && step.on_network(); };
}

// Later on, the rest of a result is in the network's buffers and its query is over.
Filter streams_of(Place place) {
  return [place](const Stage&, const Step& step) {
    return step.place == place && step.bulk && (step.call == Call::send || step.repeat < 10);
  };
}

Filter writes_to(Place place) {
  return [place](const Stage&, const Step& step) { return step.place == place && needs_space(step); };
}

Filter labelled(std::string label) {
  return [label = std::move(label)](const Stage&, const Step& step) { return step.label == label; };
}

Filter workers_steps_at(Place place) {
  return [place](const Stage&, const Step& step) { return step.place == place && !step.by_daemon; };
}

bool any_step(const Stage& /*stage*/, const Step& /*step*/) {
  return true;
}

// The run has no lock of its own yet, and the table is there.
bool can_lock_first(const Stage& stage, const Step& step) {
  const bool first = stage.warehouse().is_file() ? step.label == "warehouse: read .db"
                                                 : step.label == "warehouse: more after login";
  return first && step.repeat == 0 && !stage.model().after().empty();
}

void kill_worker(Blow& blow, HeldStep& step) {
  blow.hit = kill(step.worker, SIGKILL) == 0;
}

void kill_daemon(Blow& blow, HeldStep& /*step*/) {
  blow.stage.daemon().signal(SIGKILL);
  blow.hit = blow.stage.daemon().wait().exit_code == 128 + SIGKILL;
  blow.ends_daemon = true;
}

void cut_connection(Blow& blow, HeldStep& step) {
  shutdown(step.socket.get(), SHUT_RDWR);  // fails only if the server has cut it already
  step.fail(ECONNRESET);
  blow.hit = true;
}

// So that the warehouse cannot be asked what became of the run.
void cut_network(Blow& blow, HeldStep& first) {
  blow.on_step = [&blow](HeldStep& step) {
    if (step.place == Place::warehouse && step.on_network()) cut_connection(blow, step);
  };
  cut_connection(blow, first);
}

bool run_is_waiting(const Stage& stage) {
  const std::string& select = stage.warehouse().traits().waiting_sessions;
  return !select.empty() && !stage.query(select).empty();
}

// The server gets it once daysync has asked whether the run committed, or else after daysync has answered.
void kill_worker_and_delay_commit(Blow& blow, HeldStep& step) {
  kill_worker(blow, step);
  blow.held = std::move(step);
  blow.mend = [&blow] {
    if (!blow.held) return;
    blow.hit =
        send(blow.held->socket.get(), blow.held->head.data(), blow.held->head.size(), MSG_NOSIGNAL) > 0;
    blow.held.reset();
  };
  blow.on_pause = [&blow] {
    if (blow.held && run_is_waiting(blow.stage)) blow.mend();
  };
}

void stall(Blow& blow, HeldStep& step) {
  step.socket = OwnedDescriptor();
  blow.held = std::move(step);
  blow.hit = true;
}

void kill_query(Blow& blow, HeldStep& step) {
  blow.hit_if_run_fails = site_at(blow.stage, step.place).kill_query(step.port);
}

void kill_session(Blow& blow, HeldStep& step) {
  blow.hit = site_at(blow.stage, step.place).kill_session(step.port);
}

void kill_server(Blow& blow, HeldStep& step) {
  const OwnServer* server = site_at(blow.stage, step.place).server();
  server->kill();
  cut_connection(blow, step);
  blow.mend = [server] { server->restart(); };
}

void restart_server(Blow& blow, HeldStep& step) {
  site_at(blow.stage, step.place).server()->restart();
  blow.hit = true;
}

// A daemon that cannot keep its history stops, though not always before its client has gone.
void expect_daemon_to_stop(Blow& blow) {
  blow.ends_daemon = true;
  blow.stage.daemon().signal(SIGTERM);
  blow.stage.daemon().wait();
}

// Scratch files lie in state_dir, so they run out of space with it.
void refuse_writes(Blow& blow, HeldStep& first) {
  blow.on_step = [full = first.place](HeldStep& step) {
    const bool on_it = step.place == full || (full == Place::state && step.place == Place::scratch);
    if (on_it && needs_space(step)) step.fail(ENOSPC);
  };
  blow.on_step(first);
  blow.hit = true;
  if (first.place == Place::state) blow.mend = [&blow] { expect_daemon_to_stop(blow); };
}

void limit_server_files(Blow& blow, HeldStep& step) {
  blow.hit_if_run_fails = blow.stage.warehouse().forbid_file_writes(step.port);
}

void fill_warehouse_disk(Blow& blow, HeldStep& /*step*/) {
  blow.stage.warehouse().disk()->fill();
  blow.hit_if_run_fails = true;
  blow.mend = [&blow] { blow.stage.warehouse().disk()->make_room(); };
}

void fill_state_disk(Blow& blow, HeldStep& /*step*/) {
  blow.stage.state_disk()->fill();
  blow.hit_if_run_fails = true;
  blow.mend = [&blow] {
    expect_daemon_to_stop(blow);
    blow.stage.state_disk()->make_room();
  };
}

// It has hit once the run is seen to wait.
void hold_lock(Blow& blow, bool then_release) {
  const auto& locks = blow.stage.warehouse().traits().locks;
  blow.lock_holder = blow.stage.warehouse().connect();
  blow.lock_holder->query(locks.at(blow.dice % locks.size()));
  const auto waited = [&blow, then_release] {
    blow.hit = true;
    if (then_release) blow.lock_holder.reset();
  };
  blow.on_pause = [&blow, waited] {
    if (!blow.hit && run_is_waiting(blow.stage)) waited();
  };
  // Whoever asks what became of the run needs the same lock.
  blow.on_step = [&blow, waited, worker = pid_t{0}](HeldStep& step) mutable {
    if (step.call == Call::sleep) waited();
    if (worker == 0) worker = step.worker;
    if (step.worker != worker) blow.lock_holder.reset();
  };
}

}  // namespace

std::vector<Fault> faults_under_test() {
  using enum Place;
  const Filter of_worker = [](const Stage&, const Step& step) { return !step.by_daemon; };
  const Filter commit = labelled("warehouse: COMMIT");
  std::vector<Fault> faults{
      {"worker killed", 24, of_worker, kill_worker},
      {"worker killed, its COMMIT arrives late", 6, commit, kill_worker_and_delay_commit},
      {"daemon killed", 20, any_step, kill_daemon},
      {"source server killed", 1, messages_of(source), kill_server},
      {"source server restarted", 1, messages_of(source), restart_server},
      {"warehouse server killed", 3, messages_of(warehouse), kill_server},
      {"warehouse server restarted", 2, messages_of(warehouse), restart_server},
      {"source query killed mid-stream", 10, streams_of(source), kill_query},
      {"warehouse query killed mid-stream", 12, streams_of(warehouse), kill_query},
      {"source session killed", 6, messages_of(source), kill_session},
      {"warehouse session killed", 8, messages_of(warehouse), kill_session},
      {"source connection cut", 6, messages_of(source), cut_connection},
      {"warehouse connection cut", 8, messages_of(warehouse), cut_connection},
      {"connection cut just before COMMIT", 8, commit, cut_connection},
      {"reply to COMMIT lost", 8, labelled("warehouse: reply to COMMIT"), cut_connection},
      {"warehouse unreachable from then on", 8, messages_of(warehouse), cut_network},
      {"source stalled", 3, workers_steps_at(source), stall, true},
      {"warehouse stalled", 3, workers_steps_at(warehouse), stall, true},
      {"warehouse file full (ENOSPC)", 14, writes_to(warehouse), refuse_writes},
      {"warehouse server full (RLIMIT_FSIZE)", 4, messages_of(warehouse), limit_server_files},
      {"scratch full (ENOSPC)", 20, writes_to(scratch), refuse_writes},
      {"state_dir full (ENOSPC)", 8, writes_to(state), refuse_writes},
      {"lock held until the run waits", 6, can_lock_first,
       [](Blow& blow, HeldStep&) { hold_lock(blow, true); }},
      {"lock held until the timeout", 3, can_lock_first,
       [](Blow& blow, HeldStep&) { hold_lock(blow, false); }, true}};
  if (SmallDisk::allowed()) {
    faults.push_back({"warehouse full (tmpfs)", 8, workers_steps_at(warehouse), fill_warehouse_disk});
    faults.push_back({"state_dir full (tmpfs)", 5, of_worker, fill_state_disk});
  }
  return faults;
}

}  // namespace daysync::testing
