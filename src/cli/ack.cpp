#include <fmt/format.h>

#include "daemon_link.hpp"

namespace rdmawatch::cli {
namespace {

class Ack final : public ReportCommand {
  void declare_own(Options& options) override {
    options.required("port", "PORT", port_,
                     "A port such as mlx5_0/1, a whole device, or its PCI address; globs work");
    options.value("--note", "TEXT", note_, "Why, for the timeline");
    daemon_.declare_for_change(options);
  }

  Json report() override {
    try {
      return daemon_.post("ack", {{"port", port_}, {"note", note_}, {"by", operator_name()}});
    } catch (const CommandError& refusal) {
      // A daemon of 0.1.0 that has yet to be restarted takes no name.
      if (refusal.status != Exit::Usage || note_) throw;
      return daemon_.post("ack", {{"port", port_}});
    }
  }

  void show(const Json& report) const override {
    const Json losses = report.value("losses", Json::array());
    for (const Json& name : report["accepted"]) {
      if (std::ranges::none_of(losses, [&](const Json& loss) { return loss["subject"] == name; }))
        print(fmt::format("Accepted {} as it is now.\n", paint(text_of(name))));
    }
    for (const Json& loss : losses)
      print(
          paint(fmt::format("Accepted {} as it is now: {}.", text_of(loss["subject"]), text_of(loss["text"])),
                Colour::Yellow) +
          "\n");
    print_cleared(report["cleared"]);
    print("What is still wrong, or listed under 'expect:', will alert again.\n");
  }

  DaemonLink daemon_;
  std::string port_;
  std::optional<std::string> note_;
};

}  // namespace

void add_ack(Options& root) {
  root.command("ack", "Accept a deliberate change, such as a retired port or a slower link",
               "rdmawatch ack mlx5_3/1", std::make_unique<Ack>());
}

}  // namespace rdmawatch::cli
