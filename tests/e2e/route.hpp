#pragma once

#include <ostream>
#include <vector>

#include "tests/support/server.hpp"

namespace daysync::testing {

struct Route {
  Engine source;
  Engine warehouse;
};

inline std::ostream& operator<<(std::ostream& stream, const Route& route) {
  return stream << route.source << "_to_" << route.warehouse;
}

inline std::vector<Route> all_routes() {
  std::vector<Route> routes;
  for (const Engine source : {Engine::mysql, Engine::postgresql, Engine::sqlite}) {
    for (const Engine warehouse : {Engine::postgresql, Engine::sqlite}) routes.push_back({source, warehouse});
  }
  return routes;
}

}  // namespace daysync::testing
