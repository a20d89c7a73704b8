#include "daemon/setup/init.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "connectors/sqlite/database.hpp"
#include "core/config/state_dir.hpp"
#include "daemon/connectors.hpp"
#include "daemon/embedded.hpp"
#include "daemon/setup/init_survey.hpp"
#include "daemon/system/posix.hpp"

namespace daysync {

EmbeddedFiles example_files();

namespace {

void refuse_to_overwrite(const std::filesystem::path& file) {
  std::error_code unknown;
  if (!std::filesystem::exists(std::filesystem::symlink_status(file, unknown))) return;
  throw Error(ErrorCode::usage, fmt::format("{} exists, and init overwrites nothing", file.string()),
              "move it away, or choose another place with -c FOLDER/daysync.yaml");
}

void make_folder_of(const std::filesystem::path& file) {
  std::error_code left_to_the_write;
  std::filesystem::create_directories(absolute_folder_of(file), left_to_the_write);
}

Json write_example(const std::filesystem::path& file) {
  const auto folder = file.parent_path();
  const auto place_of = [&](const EmbeddedFile& one) {
    return one.name == "daysync.yaml" ? file : folder / one.name;
  };
  for (const EmbeddedFile& one : example_files()) refuse_to_overwrite(place_of(one));
  // The example would load into a warehouse that is there.
  for (const char* name : {"shop.db", "warehouse.db"}) refuse_to_overwrite(folder / name);
  make_folder_of(file);
  for (const EmbeddedFile& one : example_files()) create_file(place_of(one), one.content);
  sqlite::Database(absolute_folder_of(file) / "shop.db", sqlite::Database::Mode::create, {})
      .execute(std::string(std::ranges::find(example_files(), "day1.sql", &EmbeddedFile::name)->content));
  return {
      {"ok", true},
      {"file", file.string()},
      {"message", fmt::format("Wrote an example, {}, and beside it its source, shop.db.", file.string())},
      {"hint",
       "daysync run --date 20161113\ndaysync status\n"
       "# The file's first lines play the next day. For your own database, use init --from URL --to URL."}};
}

GivenConnection given_connection(const Json& request, const std::string& option, std::string name,
                                 std::string variable) {
  GivenConnection given{.variable = std::move(variable)};
  try {
    given.url = parse_url(request.at(option).get<std::string>(), all_connectors(), absolute_folder_of("."));
  } catch (const Error& error) {
    throw Error(ErrorCode::usage, fmt::format("--{}: {}", option, error.what()), error.hint());
  }
  const Connector& connector = *given.url.connector;
  if (option == "from" ? connector.open_source == nullptr : connector.open_warehouse == nullptr) {
    throw Error(ErrorCode::usage,
                fmt::format("--{}: {} cannot be a {}", option, connector.name,
                            option == "from" ? "source" : "warehouse"),
                "--from is the business database, and --to the warehouse");
  }
  Endpoint& endpoint = given.url.endpoint;
  endpoint.name = std::move(name);
  endpoint.tls = tls_mode(given.url);
  given.password_in_url = endpoint.password.has_value();
  const char* password = std::getenv(given.variable.c_str());
  if (!endpoint.password && password != nullptr && connector.address == Connector::Address::server)
    endpoint.password = password;
  return given;
}

}  // namespace

Json init_file(const std::filesystem::path& file, const Json& request) {
  if (request.empty()) return write_example(file);
  if (!request.contains("from") || !request.contains("to")) {
    throw Error(ErrorCode::usage, "--from and --to go together",
                "with no warehouse yet, try --to sqlite:warehouse.db");
  }
  refuse_to_overwrite(file);
  const GivenConnection from = given_connection(request, "from", "src", "DAYSYNC_FROM_PASSWORD");
  const GivenConnection to = given_connection(request, "to", "dw", "DAYSYNC_TO_PASSWORD");
  const Zone zone = Zone::of_this_machine();
  const Survey survey = survey_servers(from, to, zone);
  make_folder_of(file);
  create_file(file, init_text(from, to, zone, survey, absolute_folder_of(file)));

  Json warnings = Json::array();
  for (const auto& [table, reason] : survey.left_out)
    warnings.push_back(fmt::format("{} is under exclude: {}", table.text(), reason));
  std::string steps;
  for (const GivenConnection* given : {&from, &to}) {
    if (!given->password_in_url) continue;
    steps += fmt::format("read -rs {0} && export {0}  # type {1}'s password, which is not in the file\n",
                         given->variable, given->url.endpoint.name);
  }
  if (!steps.empty()) {
    warnings.push_back(
        "a password on the command line shows in `ps` and in the shell's history; init also takes "
        "them from $DAYSYNC_FROM_PASSWORD and $DAYSYNC_TO_PASSWORD");
  }
  steps +=
      "daysync check --connect\ndaysync run --date yesterday\ndaysync verify --date yesterday\ndaysync serve";
  return {
      {"ok", true},
      {"file", file.string()},
      {"mirror", survey.mirrored},
      {"full", survey.copied_whole},
      {"warnings", std::move(warnings)},
      {"message", fmt::format("Wrote {}, in the zone {}. Tables: {} mirror, {} full{}.", file.string(),
                              zone.name(), survey.mirrored.size(), survey.copied_whole.size(),
                              survey.views == 0 ? "" : fmt::format("; views, not copied: {}", survey.views))},
      {"hint", steps}};
}

}  // namespace daysync
