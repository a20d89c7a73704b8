#include "core/data/pair_hash.hpp"

#include <fmt/format.h>

#include <random>

#include "core/text.hpp"

namespace daysync {
namespace {

bool is_odd_prime(std::int64_t odd) {
  for (std::int64_t divisor = 3; divisor * divisor <= odd; divisor += 2) {
    if (odd % divisor == 0) return false;
  }
  return true;
}

}  // namespace

PairHash::PairHash(std::string_view seed) : first_(stable_hash(seed)), second_(~stable_hash(seed)) {}

std::string PairHash::sql(std::string_view first, std::string_view second,
                          std::string_view exclusive_or) const {
  return fmt::format("{} * {}", first_.sql(first, exclusive_or), second_.sql(second, exclusive_or));
}

PairHash::Scrambler::Scrambler(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto of_bits = [&](unsigned bits) {
    return static_cast<std::int64_t>((random() >> (64 - bits)) | (std::uint64_t{1} << (bits - 1)));
  };
  prime = of_bits(31) | 1;
  while (!is_odd_prime(prime)) prime += 2;  // 2^31 - 1 is one
  factor = of_bits(31);
  mask = of_bits(63);
}

// Engines agree on the remainder of a negative number, but not on its bits.
std::string PairHash::Scrambler::sql(std::string_view number, std::string_view exclusive_or) const {
  return fmt::format("(((({0} % {1} + {1}) * {2}) {3} {4}) % {1})", number, prime, factor, exclusive_or,
                     mask);
}

}  // namespace daysync
