#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "rdmawatch/cli/run.hpp"

int main(int argc, char** argv) {
  int status = rdmawatch::cli::run(argc, argv);
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && status == 0) {
    std::perror("rdmawatch: cannot write the output");
    status = 1;
  }
  // Libraries that stand in for the fabric clean up at exit.
  if (argc > 1 && std::string_view(argv[1]) == "fabric") return status;
  // A worker may still be inside a read that hangs; static destructors must not run under it.
  std::_Exit(status);
}
