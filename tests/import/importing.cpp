#include "tests/import/importing.hpp"

#include <array>

#include "connectors/mysql/connector.hpp"
#include "connectors/postgres/connector.hpp"
#include "connectors/sqlite/connector.hpp"
#include "core/config/problems.hpp"
#include "daemon/import/import.hpp"

namespace daysync::testing {

Json datax_job(std::string_view reader, std::string_view writer, std::string_view setting) {
  Json job = Json::parse(R"({"job": {"content": [{
    "reader": {"name": "mysqlreader", "parameter": {
      "username": "sync", "password": "hunter2", "column": ["id", "name"],
      "connection": [{"table": ["orders"], "jdbcUrl": ["jdbc:mysql://127.0.0.1:3306/shop"]}]}},
    "writer": {"name": "postgresqlwriter", "parameter": {
      "username": "etl", "password": "hunter2", "column": ["id", "name"], "preSql": ["truncate table @table"],
      "connection": [{"table": ["ods_orders"], "jdbcUrl": "jdbc:postgresql://127.0.0.1:5432/dw"}]}}}]}})");
  job["job"]["content"][0]["reader"]["parameter"].merge_patch(Json::parse(reader));
  job["job"]["content"][0]["writer"]["parameter"].merge_patch(Json::parse(writer));
  job["job"]["setting"] = Json::parse(setting);
  return job;
}

Imported::Imported(const std::vector<std::string>& files, Json arguments) {
  const std::array connectors{&mysql_connector(), &postgres_connector(), &sqlite_connector()};
  char letter = 'a';
  for (const auto& file : files) folder.write(std::string("jobs/") + letter++ + ".json", file);
  arguments["paths"] = {folder.path() / "jobs"};
  const auto file = folder.path() / "daysync.yaml";
  reply = import_jobs(arguments, file, connectors);
  if (!std::filesystem::exists(file)) return;
  text = read_file(file);
  config = load_config(file, connectors).config;
}

std::vector<std::string> Imported::remarks(const char* list) const {
  std::vector<std::string> lines;
  for (const Json& remark : reply.at(list)) {
    const Place place{std::filesystem::path(remark.at("file").get<std::string>()).filename(),
                      remark.at("line")};
    lines.push_back(place.text() + ": " + remark.at("text").get<std::string>());
  }
  return lines;
}

const Node& Imported::node(std::string_view name) const {
  if (!config) throw std::runtime_error(reply.dump(1) + "\n" + text);
  return config->nodes[config->index_of(name)];
}

Imported import_job(const Json& job, Json arguments) {
  return Imported({job.dump(2)}, std::move(arguments));
}

}  // namespace daysync::testing
