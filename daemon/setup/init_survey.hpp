#pragma once

#include <string>
#include <vector>

#include "core/config/url.hpp"
#include "core/data/slice.hpp"

namespace daysync {

// A connection as `init` was given it.
struct GivenConnection {
  ConnectionUrl url;     // with the password, if there is one
  std::string variable;  // that holds the password from now on
  bool password_in_url = false;
};

// What `init` has found out about a source and a warehouse.
struct Survey {
  struct LeftOut {
    TableName table;
    std::string reason;
  };

  bool many_schemas = false;
  std::string target;  // with ${table}
  std::vector<std::string> mirrored;
  std::vector<std::string> copied_whole;
  std::vector<LeftOut> left_out;
  std::size_t views = 0;
};

// Changes nothing. Throws Error if the first run could not work.
Survey survey_servers(const GivenConnection& from, const GivenConnection& to, const Zone& zone);

// The commented file. Paths are written from `folder`.
std::string init_text(const GivenConnection& from, const GivenConnection& to, const Zone& zone,
                      const Survey& survey, const std::filesystem::path& folder);

}  // namespace daysync
