#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace daysync {

// Case is ASCII case, as SQL engines fold names.
std::string lowercase(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);
std::string_view trimmed(std::string_view text);

// `did you mean "uid"?` for the candidate that `typed` is most likely a slip for; empty if none is near.
std::string did_you_mean(std::string_view typed, std::span<const std::string> candidates);

// The same on every machine and in every release, since it is stored and names tables. Not cryptographic.
std::uint64_t stable_hash(std::string_view text);

// `word` as a shell must be given it, for commands that messages tell people to run.
std::string shell_word(std::string_view word);

}  // namespace daysync
