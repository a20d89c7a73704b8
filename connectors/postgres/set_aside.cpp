#include "connectors/postgres/set_aside.hpp"

namespace daysync::postgres {

void take_away(Session& session, const Result& steps) {
  for (int row = steps.size() - 1; row >= 0; --row) {
    if (!steps.is_null(row, 0)) session.execute(steps.text(row, 0));
  }
}

void put_back(Session& session, const Result& steps) {
  for (int row = 0; row < steps.size(); ++row) {
    if (!steps.is_null(row, 1)) session.execute(steps.text(row, 1));
  }
}

}  // namespace daysync::postgres
