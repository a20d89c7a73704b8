#include "daemon/import/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "core/text.hpp"
#include "daemon/import/placeholders.hpp"

namespace daysync::datax {
namespace {

// Hands out each name once, whatever its case.
class Names {
 public:
  std::string take(const std::string& wish) {
    std::string name = wish;
    int& suffix = suffixes_.try_emplace(lowercase(wish), 1).first->second;
    while (!taken_.insert(lowercase(name)).second) name = fmt::format("{}_{}", wish, ++suffix);
    return name;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> suffixes_;
};

struct SharedConnection {
  std::string name;
  Address address;
  std::optional<Rate> rate;
};

std::string partition_text(const Partition& partition) {
  std::string text;
  for (const auto& [column, value] : partition) {
    const bool plain = trimmed(value) == value && value.find_first_of(",/='\"`") == std::string::npos;
    text += fmt::format("{}{}={}", text.empty() ? "" : ",",
                        column == identifier_from(column) ? column : Dialect{}.quote(column),
                        plain ? value : Dialect{}.literal(value));
  }
  return text;
}

class Drafter {
 public:
  Drafter(std::span<const NamedJob> jobs, const ImportSettings& settings) : jobs_(jobs), settings_(settings) {
    // The warehouse first, so that it keeps its name.
    for (const auto& [name, job] : jobs) share(job.load.address, std::nullopt);
    for (const auto& [name, job] : jobs) {
      for (const Shard& shard : job.extract.shards) share(shard.address, job.rate);
      names_.push_back(node_names_.take(name));
      writers_[slice_of(names_.size() - 1)].push_back(names_.size() - 1);
      params_.insert(job.context.params.begin(), job.context.params.end());
    }
  }

  ConfigDraft draft(std::span<const Remark> others) {
    text_.comment(
        "Imported jobs. They did not say when they ran or what they waited for: each node runs daily at "
        "00:30, in this machine's time zone, until it is given a `schedule` and `after`.");
    for (const Remark& remark : others) text_.comment(remark);
    write_params();
    text_.section("connections");
    for (const auto& connection : connections_) write_connection(connection);
    text_.section("nodes");
    for (std::size_t i = 0; i < jobs_.size(); ++i) write_job(i);
    return std::move(draft_);
  }

 private:
  void share(const Address& address, const std::optional<Rate>& rate) {
    const auto [found, added] = positions_.try_emplace(address.identity, connections_.size());
    if (added) {
      const std::string wish = identifier_from(address.name);
      connections_.push_back({connection_names_.take(wish.empty() ? "db" : wish), address});
    }
    SharedConnection& shared = connections_[found->second];
    shared.address.has_password = shared.address.has_password || address.has_password;
    // Rows and bytes are weighed against each other as if a row took a kilobyte.
    const auto weight = [](const Rate& one) {
      return one.per_second * (one.unit == Rate::Unit::rows ? 1000 : 1);
    };
    if (rate && (!shared.rate || weight(*rate) > weight(*shared.rate))) shared.rate = rate;
  }

  const std::string& name_of(const Address& address) const {
    return connections_[positions_.at(address.identity)].name;
  }

  std::string target_of(std::size_t index) const {
    const Load& load = jobs_[index].job.load;
    return name_of(load.address) + "." + (load.table.empty() ? names_[index] : load.table);
  }

  std::string slice_of(std::size_t index) const {
    return lowercase(target_of(index) + " " + partition_text(jobs_[index].job.load.partition));
  }

  void write_params() {
    if (!params_.empty()) text_.section("params");
    for (const auto& [name, place] : params_) {
      if (const auto given = settings_.params.find(name); given != settings_.params.end()) {
        text_.set(name, given->second);
      } else {
        text_.leave_blank(
            name,
            std::array{Remark{
                place,
                fmt::format(
                    "write what the job was given for ${{{}}}, such as ${{yyyy-mm-dd}} for the business date",
                    name)}});
      }
    }
  }

  void write_connection(const SharedConnection& connection) {
    const auto& [name, address, rate] = connection;
    text_.entry(name);
    draft_.connections.push_back(name);
    if (address.url.empty()) {
      text_.leave_blank("url", {&address.wanted, 1});
    } else {
      text_.set("url", address.url);
    }
    if (address.has_password) {
      std::string stem;
      for (const unsigned char c : name)
        stem += c < 0x80 ? std::string(1, static_cast<char>(std::toupper(c))) : "";
      if (stem.empty() || std::isalpha(static_cast<unsigned char>(stem.front())) == 0) stem.insert(0, "DB");
      text_.set("password_env", draft_.password_variables.emplace_back(variables_.take(stem) + "_PASSWORD"));
    }
    if (!rate) return;
    text_.set("max_rate", rate->unit == Rate::Unit::rows
                              ? fmt::format("{:.0f} rows/s", std::max(rate->per_second, 1.0))
                              : fmt::format("{:.0f} KiB/s", std::max(rate->per_second / 1024, 1.0)));
  }

  void begin_node(const std::string& name) {
    text_.entry(name);
    draft_.nodes.push_back(name);
  }

  void write_kind(std::string_view kind, std::span<const Remark> decisions) {
    if (decisions.empty()) {
      text_.set("kind", kind);
    } else {
      text_.leave_blank("kind", decisions, kind);
    }
  }

  void write_script(const std::string& name, const Script& script, const Load& load) {
    begin_node(name);
    write_kind("sql", script.decision ? std::span(&*script.decision, 1) : std::span<const Remark>());
    text_.set("connection", name_of(load.address));
    text_.set("sql", script.sql);
  }

  void write_source(const Job& job) {
    std::vector<std::string> from;
    for (const Shard& shard : job.extract.shards) {
      if (shard.tables.empty()) from.push_back(name_of(shard.address));
      for (const auto& table : shard.tables) from.push_back(name_of(shard.address) + "." + table);
    }
    text_.set("from", from);
    if (!job.extract.query.empty()) text_.set("query", job.extract.query);
    if (!job.extract.where.empty()) text_.set("where", job.extract.where);
    if (!job.columns.implied) text_.set_columns(job.columns.columns);
    if (job.streams > 1) text_.set("streams", std::to_string(job.streams));
  }

  std::vector<Remark> decisions_on(std::size_t index) const {
    const Job& job = jobs_[index].job;
    auto decisions = job.context.decisions;
    if (const auto& writers = writers_.at(slice_of(index)); writers.size() > 1) {
      decisions.push_back(
          {job.origin.place, fmt::format("{} writes there too, and each would replace the other's rows: give "
                                         "each a table or partition of its own",
                                         names_[writers[writers.front() == index ? 1 : 0]])});
    }
    return decisions;
  }

  void write_job(std::size_t index) {
    const Job& job = jobs_[index].job;
    const Load& load = job.load;
    const std::string& name = names_[index];
    const bool merges = load.mode == Load::Mode::upsert;
    const std::string before = load.before.sql.empty() ? "" : node_names_.take(name + "_pre");
    const std::string after = load.after.sql.empty() ? "" : node_names_.take(name + "_post");
    const bool by_date =
        merges || job.context.variation(to_string(load.partition)) != JobContext::Variation::none;
    // No table of the user's has such a name, and as it is partitioned no one else's rows can be replaced.
    const std::string stage = fmt::format("{}.daysync_inc_{}", name_of(load.address), lowercase(name));

    if (!before.empty()) write_script(before, load.before, load);
    begin_node(merges ? node_names_.take(name + "_inc") : name);
    text_.comment("from " + job.context.file);
    for (const Remark& note : job.context.notes) text_.comment(note);
    write_kind(job.dated && (by_date || load.mode == Load::Mode::append) ? "incremental" : "full",
               decisions_on(index));
    write_source(job);
    text_.set("to", merges ? stage : target_of(index));
    if (merges || !load.partition.empty())
      text_.set("partition", merges ? "daysync_ds=${bizdate}" : partition_text(load.partition));
    if (merges) text_.set("lifecycle", "3");
    if (!before.empty()) text_.set("after", before);
    // The script must see this date's rows, not the next one's.
    if (!after.empty() && !by_date) text_.set("after_previous", after);
    if (merges) write_merge(index, stage);
    if (after.empty()) return;
    write_script(after, load.after, load);
    text_.set("after", name);
  }

  void write_merge(std::size_t index, const std::string& stage) {
    const Job& job = jobs_[index].job;
    begin_node(names_[index]);
    text_.set("kind", "merge");
    text_.set("from", stage);
    text_.set("to", target_of(index));
    if (job.load.key.empty()) {
      text_.leave_blank("key",
                        std::array{Remark{job.origin.place,
                                          "write the target's primary key, by which the job replaced rows"}});
    } else {
      text_.set("key", job.load.key);
    }
  }

  std::span<const NamedJob> jobs_;
  const ImportSettings& settings_;
  std::vector<SharedConnection> connections_;
  std::map<std::string, std::size_t> positions_;  // in connections_
  Names connection_names_;
  Names node_names_;
  Names variables_;
  std::vector<std::string> names_;  // of each job's last copy or merge
  std::map<std::string, std::vector<std::size_t>> writers_;
  std::map<std::string, Place> params_;
  ConfigDraft draft_;
  ConfigText& text_ = draft_.text;
};

}  // namespace

ConfigDraft draft_config(std::span<const NamedJob> jobs, std::span<const Remark> others,
                         const ImportSettings& settings) {
  return Drafter(jobs, settings).draft(others);
}

}  // namespace daysync::datax
