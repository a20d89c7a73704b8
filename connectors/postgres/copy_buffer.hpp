#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace daysync::postgres {

// The bytes of a batch in COPY's format. Unlike std::string it appends with no call, and copies no long
// value.
class CopyBuffer {
 public:
  void clear() {
    used_ = 0;
    long_values_.clear();
  }

  // The next `size` bytes, for the caller to fill at once.
  char* claim(std::size_t size) {
    if (used_ + size > bytes_.size()) bytes_.resize(2 * (used_ + size));
    return bytes_.data() + std::exchange(used_, used_ + size);
  }

  void append(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(claim(bytes.size()), bytes.data(), bytes.size());
  }

  // `bytes` must last until the pieces have been visited.
  void append_value(std::string_view bytes) {
    constexpr std::size_t long_value = std::size_t{16} * 1024;
    if (bytes.size() < long_value) {
      append(bytes);
    } else {
      long_values_.emplace_back(used_, bytes);
    }
  }

  template <typename Visit>
  void visit_pieces(Visit visit) const {
    const std::string_view own(bytes_.data(), used_);
    std::size_t start = 0;
    for (const auto& [position, value] : long_values_) {
      visit(own.substr(start, position - start));
      visit(value);
      start = position;
    }
    visit(own.substr(start));
  }

 private:
  std::vector<char> bytes_;
  std::size_t used_ = 0;
  std::vector<std::pair<std::size_t, std::string_view>> long_values_;  // each with its place in bytes_
};

}  // namespace daysync::postgres
