#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "rdmawatch/base/io/file.hpp"

namespace rdmawatch::test {

namespace fs = std::filesystem;

TempDir::TempDir() : path_(fs::temp_directory_path() / "rdmawatch-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void TempDir::write(const std::string& name, const std::string& content) const {
  fs::create_directories(fs::path(*this / name).parent_path());
  std::ofstream(*this / name) << content;
}

void TempDir::link(const std::string& name, const std::string& target) const {
  fs::create_directories(fs::path(*this / name).parent_path());
  fs::create_directories(*this / target);
  fs::create_directory_symlink(*this / target, *this / name);
}

std::string source_path(const std::string& name) {
  return RDMAWATCH_SOURCE_DIR "/" + name;
}

std::string content_of(const std::string& path) {
  const auto content = read_file(path, SIZE_MAX);
  if (!content) throw std::runtime_error(content.error().message);
  return *content;
}

}  // namespace rdmawatch::test
