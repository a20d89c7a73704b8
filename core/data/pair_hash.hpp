#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace daysync {

// A 62-bit hash of two integers, made to be summed, which SQL can compute without overflowing 64 signed bits.
// It is the product of a scrambling of each, so changes do not cancel out: neither swaps nor opposite shifts.
// With another seed it is another function, so a collision does not last.
class PairHash {
 public:
  explicit PairHash(std::string_view seed);

  std::uint64_t of(std::int64_t first, std::int64_t second) const {
    return first_.of(first) * second_.of(second);
  }
  std::string sql(std::string_view first, std::string_view second, std::string_view exclusive_or) const;

 private:
  struct Scrambler {
    explicit Scrambler(std::uint64_t seed);
    std::uint64_t of(std::int64_t number) const {
      return ((((number % prime) + prime) * factor) ^ mask) % prime;
    }
    std::string sql(std::string_view number, std::string_view exclusive_or) const;

    std::int64_t prime;  // these two of 31 bits
    std::int64_t factor;
    std::int64_t mask;
  };

  Scrambler first_;
  Scrambler second_;
};

}  // namespace daysync
