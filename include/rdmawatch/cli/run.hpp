#pragma once

namespace rdmawatch::cli {

// Parses the command line, runs the command and returns its exit status.
int run(int argc, char** argv);

}  // namespace rdmawatch::cli
