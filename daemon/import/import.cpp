#include "daemon/import/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <set>
#include <system_error>

#include "core/config/limits.hpp"
#include "core/config/text_file.hpp"
#include "core/text.hpp"
#include "daemon/import/addresses.hpp"
#include "daemon/import/draft.hpp"
#include "daemon/import/placeholders.hpp"

namespace daysync {
namespace datax {
namespace {

namespace fs = std::filesystem;

ImportSettings settings_from(const nlohmann::json& arguments, std::span<const Connector* const> connectors) {
  ImportSettings settings{.connectors = connectors};
  for (const auto& given : arguments.value("params", std::vector<std::string>())) {
    const auto equals = given.find('=');
    if (equals == 0 || equals == std::string::npos || find_non_text(given))
      throw Error(ErrorCode::usage, "--param takes NAME=VALUE", "for example: --param 'dt=${yyyy-mm-dd}'");
    settings.params[param_name_for(given.substr(0, equals))] = given.substr(equals + 1);
  }
  if (arguments.contains("to"))
    settings.warehouse = warehouse_at(arguments.at("to").get<std::string>(), settings);
  return settings;
}

class JobFiles {
 public:
  explicit JobFiles(const ImportSettings& settings) : settings_(settings) {}

  std::vector<NamedJob> jobs;
  std::vector<Remark> skipped;
  std::vector<Remark> passed_over;

  void add(const fs::path& path) {
    std::error_code error;
    if (!fs::exists(path, error))
      throw Error(ErrorCode::usage, "there is no file or folder " + cited(path.string()));
    if (!fs::is_directory(path, error)) {
      add_file(path, path.filename());
      return;
    }
    for (const auto& file : files_under(path)) {
      if (lowercase(file.extension().string()) == ".json" && fs::is_regular_file(file, error)) {
        add_file(file, file.lexically_relative(path));
      } else {
        passed_over.push_back({{file}, "passed over: in a folder, only .json files are read"});
      }
    }
  }

 private:
  std::set<fs::path> files_under(const fs::path& folder) {
    std::set<fs::path> files;
    try {
      for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
        if (++entries_ > config_limits::included_files) {
          throw Error(ErrorCode::usage,
                      fmt::format("the folders hold more than {} files", config_limits::included_files),
                      "name the folder that has the jobs");
        }
        if (entry->path().filename().string().starts_with('.')) {
          entry.disable_recursion_pending();
        } else if (entry->is_symlink() || !entry->is_directory()) {
          files.insert(entry->path());
        }
      }
    } catch (const fs::filesystem_error& error) {
      throw Error(ErrorCode::usage,
                  fmt::format("cannot read all of {}: {}", folder.string(), error.code().message()));
    }
    return files;
  }

  // As in DataX, a constant goes into the text before it is parsed. A value with parameters stays one.
  std::string with_constants(std::string_view text) const {
    return replace_placeholders(text, [&](std::string_view name) {
      const auto given = settings_.params.find(param_name_for(name));
      const bool constant = given != settings_.params.end() && !given->second.contains('$');
      return constant ? std::optional(given->second) : std::nullopt;
    });
  }

  void add_file(const fs::path& path, fs::path relative) {
    std::error_code error;
    if (const auto real = fs::canonical(path, error); !error && !opened_.insert(real).second) return;
    const std::string name = identifier_from(relative.replace_extension().string());
    try {
      const std::string text = with_constants(read_text_file(path));
      for (Job& job : read_jobs(parse_job_file(text), path.string(), settings_)) {
        std::ranges::stable_sort(job.context.notes, {}, [](const Remark& note) { return note.place.line; });
        jobs.push_back({name.empty() ? "job" : name, std::move(job)});
      }
    } catch (const JobError& fault) {
      skipped.push_back({{path, fault.line()}, fmt::format("not imported: {}", fault.what())});
    } catch (const Error& fault) {
      skipped.push_back({{path}, fmt::format("not imported: {}", fault.what())});
    }
  }

  const ImportSettings& settings_;
  std::set<fs::path> opened_;
  std::size_t entries_ = 0;
};

void write_new_file(const fs::path& path, std::string_view text) {
  std::FILE* file = std::fopen(path.c_str(), "wxe");
  if (file == nullptr && errno == EEXIST) {
    throw Error(ErrorCode::usage, path.string() + " exists, and import overwrites no file",
                "name a new one with -c FILE; the configuration can then `include` it");
  }
  const bool written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file != nullptr && std::fclose(file) == 0 && written) return;
  const std::string cause = std::generic_category().message(errno);
  if (file != nullptr) fs::remove(path);
  throw Error(ErrorCode::unavailable, fmt::format("cannot write {}: {}", path.string(), cause));
}

nlohmann::json remark_document(const Remark& remark) {
  return {{"file", remark.place.file}, {"line", remark.place.line}, {"text", remark.text}};
}

}  // namespace
}  // namespace datax

nlohmann::json import_jobs(const nlohmann::json& arguments, const std::filesystem::path& file,
                           std::span<const Connector* const> connectors) {
  using namespace datax;
  const ImportSettings settings = settings_from(arguments, connectors);
  const auto paths = arguments.value("paths", std::vector<std::string>());
  if (paths.empty())
    throw Error(ErrorCode::usage, "name a job file or a folder of them", "daysync import --help");
  JobFiles files(settings);
  for (const auto& path : paths) files.add(path);
  if (files.jobs.empty() && files.skipped.empty())
    throw Error(ErrorCode::usage, "there is no .json file to import",
                "name files with other endings one by one");

  nlohmann::json document{{"ok", false}, {"file", nullptr}, {"jobs", files.jobs.size()}};
  for (const char* list :
       {"nodes", "connections", "password_env", "skipped", "notes", "todo", "problems", "warnings"})
    document[list] = nlohmann::json::array();
  for (const Remark& remark : files.skipped) document["skipped"].push_back(remark_document(remark));
  for (const Remark& remark : files.passed_over) document["notes"].push_back(remark_document(remark));
  if (files.jobs.empty()) return document;

  auto others = files.skipped;
  others.insert(others.end(), files.passed_over.begin(), files.passed_over.end());
  const ConfigDraft draft = draft_config(files.jobs, others, settings);
  write_new_file(file, draft.text.text());
  document["hint"] = "daysync check --connect";
  document.update({{"file", file.string()},
                   {"nodes", draft.nodes},
                   {"connections", draft.connections},
                   {"password_env", draft.password_variables}});
  for (const auto& [name, job] : files.jobs) {
    for (const Remark& note : job.context.notes) document["notes"].push_back(remark_document(note));
  }
  for (const auto& [line, remark] : draft.text.blanks()) {
    document["todo"].push_back(remark_document(remark));
    document["todo"].back()["config_line"] = line;
  }
  if (!document["todo"].empty()) return document;

  const LoadedConfig loaded = load_config(file, connectors);
  for (const auto& problem : loaded.problems)
    document["problems"].push_back({{"file", problem.file},
                                    {"line", problem.line},
                                    {"message", problem.message},
                                    {"hint", problem.hint}});
  if (loaded.config) document["warnings"] = loaded.config->warnings;
  document["ok"] = loaded.config && files.skipped.empty();
  return document;
}

}  // namespace daysync
