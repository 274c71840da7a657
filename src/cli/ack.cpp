#include <fmt/format.h>

#include "daemon_link.hpp"

namespace rdmawatch::cli {
namespace {

class Ack final : public ReportCommand {
  void declare_own(Options& options) override {
    options.required("port", "PORT", port_, "A port such as mlx5_0/1, or a whole device; globs work");
    daemon_.declare_for_change(options);
  }

  Json report() override { return daemon_.post("ack", {{"port", port_}}); }

  void show(const Json& report) const override {
    for (const Json& name : report["accepted"])
      print(fmt::format("Accepted {} as it is now.\n", paint(text_of(name))));
    for (const Json& alert : report["cleared"])
      print(fmt::format("Cleared {} on {}.\n", paint(text_of(alert["rule"])),
                        paint(text_of(alert["subject"]))));
    print("What is still wrong, or listed under 'expect:', will alert again.\n");
  }

  DaemonLink daemon_;
  std::string port_;
};

}  // namespace

void add_ack(Options& root) {
  root.command("ack", "Accept a deliberate change, such as a retired port or a replaced cable",
               "rdmawatch ack mlx5_3/1", std::make_unique<Ack>());
}

}  // namespace rdmawatch::cli
