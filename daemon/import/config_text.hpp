#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/import/column_map.hpp"

namespace daysync::datax {

// A key that is left empty, so that the configuration does not load until a person has filled it in.
struct Blank {
  int line = 0;
  Remark remark;
};

// Writes YAML in which users' text stays text, line by line so that blanks can be pointed to.
class ConfigText {
 public:
  void section(std::string_view name);
  // Begins a node or connection, whose keys follow.
  void entry(std::string_view name);
  void comment(std::string_view text);
  void comment(const Remark& remark);
  void set(std::string_view key, std::string_view value);
  // One item is written alone.
  void set(std::string_view key, std::span<const std::string> items);
  void set_columns(std::span<const MappedColumn> columns);
  void leave_blank(std::string_view key, std::span<const Remark> remarks, std::string_view suggestion = {});

  const std::string& text() const { return text_; }
  const std::vector<Blank>& blanks() const { return blanks_; }

 private:
  void line(std::string_view text);

  std::string text_;
  int lines_ = 0;
  std::size_t indent_ = 0;
  std::vector<Blank> blanks_;
};

}  // namespace daysync::datax
