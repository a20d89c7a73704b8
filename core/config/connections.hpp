#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.hpp"
#include "core/config/fields.hpp"

namespace daysync {

// Reads the connections of every file into a Config, and then answers for them.
class ConnectionReader {
 public:
  ConnectionReader(std::span<const Connector* const> connectors, Config& config, Problems& problems)
      : connectors_(connectors), config_(&config), problems_(&problems) {}

  // Reads the `connections` of one file.
  void read(Fields& top);
  // Some could not be read, so an unknown name is no news.
  void set_incomplete() { incomplete_ = true; }

  bool declared(std::string_view name) const { return places_.contains(name); }
  // Null if its fault has been reported. Throws Error(config) for an unknown name.
  const Connection* find(std::string_view name) const;

 private:
  void read_one(const YamlEntry& entry, const ConfigFile& file);

  std::span<const Connector* const> connectors_;
  Config* config_;
  Problems* problems_;
  std::map<std::string, Place, std::less<>> places_;
  std::vector<std::string> names_;
  bool incomplete_ = false;
};

}  // namespace daysync
