#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.hpp"
#include "tests/support/files.hpp"

namespace daysync::testing {

using Json = nlohmann::json;

// A job that copies id and name from MySQL's shop.orders over PostgreSQL's dw.ods_orders, with these patches
// to its reader's parameters, its writer's and its `setting`.
Json datax_job(std::string_view reader = "{}", std::string_view writer = "{}",
               std::string_view setting = "{}");

// What importing some files comes to.
struct Imported {
  // They are named a.json, b.json and so on.
  explicit Imported(const std::vector<std::string>& files, Json arguments = Json::object());

  // The reply's remarks of one list, as "a.json:3: text".
  std::vector<std::string> remarks(const char* list) const;
  // Throws, with the text, if it did not load.
  const Node& node(std::string_view name = "a") const;

  TempDirectory folder;
  Json reply;
  std::string text;
  std::optional<Config> config;
};

Imported import_job(const Json& job, Json arguments = Json::object());

}  // namespace daysync::testing
