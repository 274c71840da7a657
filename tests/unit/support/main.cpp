#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

int main(int argc, char** argv) {
  // Messages give times in the local zone.
  setenv("TZ", "UTC0", 1);
  return Catch::Session().run(argc, argv);
}
