#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "tests/support/test_database.hpp"

namespace daysync::testing {

using Random = std::mt19937_64;

// The types that are read back in the same way.
enum class Family : std::uint8_t {
  boolean,
  integer,
  decimal,
  real,  // shown as the hex of its 64 bits
  date,
  datetime,
  instant,  // shown in UTC, with no offset
  duration,
  text,
  json,
  binary,
  own,  // PostgreSQL's own types, shown as it prints them
};

struct Sample {
  std::string literal;  // in the source's SQL
  std::string shown;    // what the warehouse must then hold, worked out here and not by daysync
};

struct SourceType {
  std::string declared;
  Family family;
  std::string created;  // the type that it is to get in PostgreSQL
  std::vector<Sample> extremes;
  std::function<Sample(Random&)> any;  // null if the extremes are all that is tried
};

// Every type of the engine, with sizes chosen by `random`. Creates those that must be defined first.
std::vector<SourceType> source_types(const TestDatabase& source, Random& random);

}  // namespace daysync::testing
