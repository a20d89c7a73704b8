#pragma once

#include <ostream>
#include <vector>

#include "tests/support/server.hpp"

namespace daysync::testing {

struct Route {
  Engine source;
  Engine warehouse;
};

// As a test's name, through PrintToStringParamName.
inline std::ostream& operator<<(std::ostream& stream, const Route& route) {
  return stream << route.source << "_to_" << route.warehouse;
}

inline std::vector<Route> routes_from(const std::vector<Engine>& sources,
                                      const std::vector<Engine>& warehouses = {Engine::postgresql,
                                                                               Engine::sqlite}) {
  std::vector<Route> routes;
  for (const Engine source : sources) {
    for (const Engine warehouse : warehouses) routes.push_back({source, warehouse});
  }
  return routes;
}

inline std::vector<Route> all_routes() {
  return routes_from({Engine::mysql, Engine::postgresql, Engine::sqlite});
}

}  // namespace daysync::testing
