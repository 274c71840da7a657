#include <cstdlib>
#include <string_view>

#include "rdmawatch/cli/run.hpp"

int main(int argc, char** argv) {
  const int status = rdmawatch::cli::run(argc, argv);
  // Libraries that stand in for the fabric clean up at exit.
  if (argc > 1 && std::string_view(argv[1]) == "fabric") return status;
  // A worker may still be inside a read that hangs; static destructors must not run under it.
  std::_Exit(status);
}
