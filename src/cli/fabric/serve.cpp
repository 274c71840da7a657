#include "../serve_flags.hpp"
#include "session.hpp"

namespace rdmawatch::cli {
namespace {

class FabricServe final : public Command {
  void declare(Options& options) override {
    flags_.declare(options);
    flags_.declare_expectations(options);
    flags_.declare_phy(options);
    serve_flags_.declare(options, flags_.flags, "rdmawatch-fabric", ":19880");
  }

  Exit run() override {
    serve_flags_.options.flags = flags_.checked();
    return serve_flags_.run(serve_fabric);
  }

  FabricFlags flags_;
  ServeFlags serve_flags_;
};

}  // namespace

void add_fabric_serve(Options& group) {
  group.command("serve", "Run the fabric daemon: sweep, judge and serve metrics",
                "rdmawatch fabric serve --listen 127.0.0.1:19880", std::make_unique<FabricServe>());
}

}  // namespace rdmawatch::cli
