#include "rdmawatch/daemon/serve.hpp"

#include "local_reading.hpp"
#include "rdmawatch/base/log.hpp"

namespace rdmawatch::cli {
namespace {

class Serve final : public Command {
  void declare(Options& options) override {
    ConfigFlags& flags = options_.flags;
    declare_config_file(options, flags);
    options.value("--listen", "ADDRESS", flags.listen, "Where to serve HTTP (default: :19879)");
    declare_sysfs_root(options, flags);
    options.value("--state-dir", "DIR", flags.state_dir,
                  "Where to keep baselines and history (default: /var/lib/rdmawatch for root)");
    options.value("--socket", "PATH", flags.socket,
                  "The Unix socket for other commands (default: /run/rdmawatch/rdmawatch.sock for root)");
    options.value("--web.config.file", "FILE", options_.web_config_file,
                  "TLS and logins, in the format of Prometheus's exporter-toolkit");
    options.value("--log-format", "text|json", log_format_,
                  "(default: text, or the journal's format under systemd)");
    declare_demo(options, options_.demo);
    options.value("--replay", "FILE", options_.replay,
                  "Play a file from 'rdmawatch record' instead of reading this machine");
  }

  Exit run() override {
    if (options_.demo && options_.replay)
      throw CommandError("--demo and --replay exclude each other", Exit::Usage);
    if (log_format_ && log_format_ != "text" && log_format_ != "json")
      throw CommandError("--log-format must be text or json", Exit::Usage);
    if (log_format_) log::set_format(log_format_ == "json" ? log::Format::Json : log::Format::Text);
    const Status served = serve(options_, require(load_config(options_.flags), Exit::Usage));
    require(served, !served && served.error().code == EINVAL ? Exit::Usage : Exit::Failure);
    return Exit::Success;
  }

  ServeOptions options_;
  std::optional<std::string> log_format_;
};

}  // namespace

void add_serve(Options& root) {
  root.command("serve", "Run the daemon: poll, judge and serve metrics",
               "rdmawatch serve --listen 127.0.0.1:19879 --demo", std::make_unique<Serve>());
}

}  // namespace rdmawatch::cli
