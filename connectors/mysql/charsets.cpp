#include "connectors/mysql/charsets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "connectors/mysql/dialect.hpp"
#include "connectors/mysql/session.hpp"

namespace daysync::mysql {
namespace {

// An encoding that Unicode or another standard fixes, so that the C library's reading is the server's.
class StandardCharset final : public Charset {
 public:
  StandardCharset(std::string name, const char* encoding) : Charset(std::move(name)) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw Error(ErrorCode::internal, fmt::format("this machine's iconv cannot read {}", encoding));
    }
    converter_.reset(converter);
  }

  std::optional<std::string_view> to_utf8(std::string_view bytes) override {
    text_.resize(bytes.size() * 2);
    char* in = const_cast<char*>(bytes.data());  // iconv only reads it
    char* out = text_.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text_.size();
    if (iconv(converter_.get(), &in, &in_left, &out, &out_left) != 0) return std::nullopt;
    return std::string_view(text_.data(), out);
  }

 private:
  struct Close {
    void operator()(void* converter) const { iconv_close(converter); }
  };
  std::unique_ptr<void, Close> converter_;
  std::string text_;
};

struct ByteRange {
  int first;
  int last;
};
// The byte sequences that have one byte from each range.
using Sequences = std::vector<ByteRange>;

// Where the characters of a set lie, given the length of its longest: 3 is EUC-JP and 4 is GB 18030.
std::vector<Sequences> candidates(int longest) {
  std::vector<Sequences> all{{{0x00, 0xff}}};
  if (longest >= 2) all.push_back({{0x81, 0xfe}, {0x40, 0xfe}});
  if (longest == 3) all.push_back({{0x8f, 0x8f}, {0xa1, 0xfe}, {0xa1, 0xfe}});
  if (longest == 4) all.push_back({{0x81, 0x84}, {0x30, 0x39}, {0x81, 0xfe}, {0x30, 0x39}});
  return all;
}

// Selects each of the sequences that is one character of the set, and its UTF-8.
std::string characters_query(const std::string& charset, const Sequences& sequences) {
  std::vector<std::string> bytes;
  std::vector<std::string> tables;
  for (const auto& [first, last] : sequences) {
    std::string table = fmt::format("select {} n", first);
    for (int byte = first + 1; byte <= last; ++byte) table += fmt::format(" union all select {}", byte);
    tables.push_back(fmt::format("({}) b{}", table, bytes.size()));
    bytes.push_back(fmt::format("b{}.n", bytes.size()));
  }
  const std::string raw = fmt::format("char({})", fmt::join(bytes, ", "));
  const std::string utf8 = fmt::format("convert(convert({} using {}) using utf8mb4)", raw, charset);
  return fmt::format(
      "select {0}, {1} from {2} where char_length({1}) = 1 and length(convert({0} using {3})) = {4} "
      "and char_length(convert({0} using {3})) = 1 and (hex({1}) not in ('3F', 'EFBFBD') or hex({0}) in "
      "('3F', "
      "'8431A437'))",
      raw, utf8, fmt::join(tables, ", "), charset, sequences.size());
}

// A legacy set, read by the server's own table of it. No library's is quite the same: the server's latin1,
// for one, is neither ISO 8859-1 nor Windows-1252.
class ServerCharset final : public Charset {
 public:
  ServerCharset(Session& session, const std::string& name, int longest) : Charset(name), longest_(longest) {
    for (const Sequences& sequences : candidates(longest)) {
      for (auto& row : session.query(characters_query(name, sequences))) {
        const std::uint32_t code = code_of(row.at(0));
        (code < single_.size() ? single_.at(code) : multiple_[code]) = std::move(row.at(1));
      }
    }
    for (std::size_t byte = 0; byte < same_in_utf8_.size(); ++byte) {
      same_in_utf8_.at(byte) = single_.at(byte) == std::string(1, static_cast<char>(byte));
    }
    if (name == "gb18030") upper_planes_.emplace(name, "GB18030");
  }

  std::optional<std::string_view> to_utf8(std::string_view bytes) override {
    if (std::ranges::all_of(bytes, [&](unsigned char byte) { return same_in_utf8_[byte]; })) return bytes;
    text_.clear();
    while (!bytes.empty()) {
      const std::size_t length = append_character(bytes);
      if (length == 0) return std::nullopt;
      bytes.remove_prefix(length);
    }
    return text_;
  }

 private:
  static std::uint32_t code_of(std::string_view bytes) {
    std::uint32_t code = 0;
    for (const char byte : bytes) code = (code << 8U) | static_cast<unsigned char>(byte);
    return code;
  }

  // How many of the bytes the first character takes; 0 if they begin with none.
  std::size_t append_character(std::string_view bytes) {
    if (const std::string& single = single_[static_cast<unsigned char>(bytes[0])]; !single.empty()) {
      text_ += single;
      return 1;
    }
    for (std::size_t length = 2; length <= std::min(longest_, bytes.size()); ++length) {
      if (const auto found = multiple_.find(code_of(bytes.substr(0, length))); found != multiple_.end()) {
        text_ += found->second;
        return length;
      }
    }
    // The million characters past U+FFFF follow a formula.
    if (upper_planes_ && bytes.size() >= 4 && static_cast<unsigned char>(bytes[0]) >= 0x90 &&
        bytes[1] <= '9') {
      if (const auto character = upper_planes_->to_utf8(bytes.substr(0, 4))) {
        text_ += *character;
        return 4;
      }
    }
    return 0;
  }

  std::size_t longest_;
  std::array<std::string, 256> single_;
  std::array<bool, 256> same_in_utf8_{};
  std::unordered_map<std::uint32_t, std::string> multiple_;
  std::optional<StandardCharset> upper_planes_;
  std::string text_;
};

std::unique_ptr<Charset> load_charset(Session& session, const std::string& name) {
  if (name == "utf8mb4" || name == "utf8mb3" || name == "utf8") return nullptr;
  if (name == "ucs2") return std::make_unique<StandardCharset>(name, "UCS-2BE");
  if (name == "utf16") return std::make_unique<StandardCharset>(name, "UTF-16BE");
  if (name == "utf16le") return std::make_unique<StandardCharset>(name, "UTF-16LE");
  if (name == "utf32") return std::make_unique<StandardCharset>(name, "UTF-32BE");
  const TextRows longest =
      session.query("select maxlen from information_schema.character_sets where character_set_name = " +
                    dialect.literal(name));
  return std::make_unique<ServerCharset>(session, name, std::stoi(longest.at(0).at(0)));
}

std::string charset_of(Session& session, unsigned collation) {
  const auto look_in = [&](std::string_view table) {
    return session.query(
        fmt::format("select character_set_name from information_schema.{} where id = {}", table, collation));
  };
  TextRows rows = look_in("collations");
  // MariaDB's collations that serve several sets have a number for each, listed elsewhere.
  if (rows.empty() && session.is_mariadb()) rows = look_in("collation_character_set_applicability");
  if (rows.empty()) {
    throw Error(ErrorCode::rejected,
                fmt::format("{}: the server does not list its collation {}", session.name(), collation));
  }
  return rows[0].at(0);
}

}  // namespace

void Charsets::learn(Session& session, unsigned collation) {
  if (knows(collation)) return;
  const std::string name = charset_of(session, collation);
  if (!by_name_.contains(name)) by_name_.emplace(name, load_charset(session, name));
  by_collation_.emplace(collation, by_name_.at(name).get());
}

}  // namespace daysync::mysql
