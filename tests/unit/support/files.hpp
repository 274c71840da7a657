#pragma once

#include <string>

namespace rdmawatch::test {

// A folder that lasts as long as this object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  // Creates the folders on the way.
  void write(const std::string& name, const std::string& content) const;
  void link(const std::string& name, const std::string& target) const;

 private:
  std::string path_;
};

std::string source_path(const std::string& name);
std::string content_of(const std::string& path);

}  // namespace rdmawatch::test
