// What describes the keys, held to those that the loader knows. tests/manual runs a validator on the schema.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "core/config/keys.hpp"
#include "tests/config/loading.hpp"

namespace daysync::testing {
namespace {

void expect_same_keys(const KeyList& listed, const KeyList& known, std::string_view place) {
  for (const auto& key : known) {
    EXPECT_TRUE(std::ranges::contains(listed, key)) << fmt::format("add \"{}\" to {}", key, place);
  }
  for (const auto& key : listed) {
    EXPECT_TRUE(std::ranges::contains(known, key)) << fmt::format("remove \"{}\" from {}", key, place);
  }
}

// The rows of the tables under each heading of the reference, by the keys in their first cell.
std::map<std::string, std::map<std::string, std::string>> reference_rows() {
  std::map<std::string, std::map<std::string, std::string>> rows;
  std::istringstream page(read_file(checkout_path("docs/configuration.md")));
  std::string heading;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) heading = line.substr(3);
    if (line.starts_with("| `")) rows[heading][line.substr(3, line.find('`', 3) - 3)] = line;
  }
  return rows;
}

TEST(Reference, ListsExactlyTheKeysThatTheLoaderKnows) {
  auto rows = reference_rows();
  const std::map<std::string, KeyList> known{
      {"Top level", top_level_keys()}, {"Connections", connection_keys()}, {"Kinds", kind_names()},
      {"Conditions", wait_for_keys()}, {"Node keys", node_keys()},         {"Alert channels", alert_keys()},
      {"Checks", check_keys()}};
  for (const auto& [heading, keys] : known) {
    KeyList listed;
    for (const auto& row : rows[heading]) listed.push_back(row.first);
    expect_same_keys(listed, keys, "the table of docs/configuration.md under " + heading);
  }
}

TEST(Reference, LeavesTheWebsKeysToItsOwnPage) {
  const auto page = read_file(checkout_path("docs/web.md"));
  const auto begin = page.find("\n| Key |");
  ASSERT_NE(begin, std::string::npos);
  const auto table = page.substr(begin, page.find("\n\n", begin) - begin);
  const auto first_cells = std::regex_replace(table, std::regex(R"(\n\|([^|]*)\|.*)"), "$1");
  const std::regex key("`([^`]+)`");
  const KeyList listed(std::sregex_token_iterator(first_cells.begin(), first_cells.end(), key, 1), {});
  expect_same_keys(listed, web_keys(), "the table of keys in docs/web.md");
}

TEST(Reference, SaysWhichKindsTakeEachKeyAndWhichKeysHaveDefaults) {
  auto rows = reference_rows();
  for (const auto& key : node_keys()) {
    const auto kinds = kinds_taking(key);
    auto cell = kinds == kind_names() ? "all" : fmt::format("{}", fmt::join(kinds, ", "));
    cell = std::regex_replace(cell, std::regex("full, incremental(.*), mirror"), "copies$1");
    const char* mark = std::ranges::count(default_keys(), key) > 0 ? " †" : "";
    EXPECT_THAT(rows["Node keys"][key],
                ::testing::StartsWith(fmt::format("| `{}`{} | {} |", key, mark, cell)));
  }
}

class EditorSchema : public ::testing::Test {
 protected:
  const nlohmann::json& at(const std::string& pointer) const {
    return schema_.at(nlohmann::json::json_pointer(pointer));
  }

  static std::string place(std::string_view pointer) {
    return fmt::format("etc/daysync.schema.json#{}", pointer);
  }

  void expect_names(const std::string& pointer, const KeyList& known) const {
    expect_same_keys(at(pointer).get<KeyList>(), known, place(pointer));
  }

 private:
  nlohmann::json schema_ = nlohmann::json::parse(read_file(checkout_path("etc/daysync.schema.json")));
};

TEST_F(EditorSchema, DescribesExactlyTheKeysThatTheLoaderKnows) {
  const std::map<std::string, KeyList> known{{"", top_level_keys()},
                                             {"/definitions/connection", connection_keys()},
                                             {"/definitions/web", web_keys()},
                                             {"/definitions/alert", alert_keys()},
                                             {"/definitions/node", node_keys()},
                                             {"/definitions/defaults", default_keys()},
                                             {"/definitions/checks", check_keys()},
                                             {"/definitions/wait_for", wait_for_keys()}};
  for (const auto& [pointer, keys] : known) {
    KeyList listed;
    for (const auto& [key, value] : at(pointer + "/properties").items()) {
      listed.push_back(key);
      EXPECT_TRUE(value.contains("description") ||
                  value.value("$ref", "") == "#/definitions/node/properties/" + key)
          << "describe " << key << " in " << place(pointer);
    }
    expect_same_keys(listed, keys, place(pointer + "/properties"));
    EXPECT_FALSE(at(pointer).value("additionalProperties", true)) << place(pointer);
  }
}

TEST_F(EditorSchema, SaysWhichKeysAnIncludedFileCannotHave) {
  for (const auto& [key, value] : at("/properties").items()) {
    EXPECT_NE(value.value("description", "").ends_with("Main file only."),
              std::ranges::contains(included_file_keys(), key))
        << "mend the end of the description in " << place("/properties/" + key);
  }
}

TEST_F(EditorSchema, HasTheLoadersKindsAndTheKeysThatEachRefuses) {
  expect_names("/definitions/node/properties/kind/anyOf/0/enum", kind_names());
  expect_names("/definitions/alert/properties/kind/anyOf/0/enum", alert_kind_names());
  expect_names("/definitions/node/properties/recurrence/anyOf/0/enum", recurrence_names());
  for (const auto& kind : kind_names()) {
    KeyList refused = node_keys();
    std::erase_if(refused, [&](const auto& key) { return std::ranges::contains(kinds_taking(key), kind); });
    expect_names(fmt::format("/definitions/{}_node/then/propertyNames/not/enum", kind), refused);
  }
}

}  // namespace
}  // namespace daysync::testing
