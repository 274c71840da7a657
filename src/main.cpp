#include <cstdio>
#include <cstdlib>

#include "rdmawatch/cli/run.hpp"

int main(int argc, char** argv) {
  int status = rdmawatch::cli::run(argc, argv);
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && status == 0) {
    std::perror("rdmawatch: cannot write the output");
    status = 1;
  }
  // A worker may still be inside a read that hangs; static destructors must not run under it.
  std::_Exit(status);
}
