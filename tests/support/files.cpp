#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/error.hpp"

namespace daysync::testing {

TempDirectory::TempDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "daysync-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error(ErrorCode::internal, "cannot create " + name);
  path_ = std::filesystem::canonical(name);
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDirectory::write(const std::filesystem::path& name,
                                           std::string_view content) const {
  std::filesystem::path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << content << std::flush)) throw Error(ErrorCode::internal, "cannot write " + path.string());
  return path;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(ErrorCode::internal, "cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

std::filesystem::path checkout_path(const std::filesystem::path& relative) {
  return DAYSYNC_CHECKOUT / relative;
}

}  // namespace daysync::testing
