#include "local_reading.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "serve_flags.hpp"

namespace rdmawatch::cli {
namespace {

class Serve final : public Command {
  void declare(Options& options) override {
    ServeOptions& own = serve_flags_.options;
    declare_config_file(options, own.flags);
    declare_sysfs_root(options, own.flags);
    serve_flags_.declare(options, own.flags, "rdmawatch", ":19879");
    declare_demo(options, own.demo);
    options.value("--replay", "FILE", own.replay,
                  "Play a file from 'rdmawatch record' instead of reading this machine");
  }

  Exit run() override {
    if (serve_flags_.options.demo && serve_flags_.options.replay)
      throw CommandError("--demo and --replay exclude each other", Exit::Usage);
    return serve_flags_.run(serve);
  }

  ServeFlags serve_flags_;
};

}  // namespace

void ServeFlags::declare(Options& declared, ConfigFlags& flags, std::string_view folder_name,
                         std::string_view listen) {
  declared.value("--listen", "ADDRESS", flags.listen,
                 fmt::format("Where to serve HTTP (default: {})", listen).c_str());
  declared.value("--state-dir", "DIR", flags.state_dir,
                 fmt::format("Where to keep baselines and history (default: /var/lib/{0} for root, else {0} "
                             "in $XDG_STATE_HOME or ~/.local/state)",
                             folder_name)
                     .c_str());
  declared.value("--socket", "PATH", flags.socket,
                 fmt::format("The Unix socket for other commands (default: /run/{0}/rdmawatch.sock for root, "
                             "else {0}.sock in $XDG_RUNTIME_DIR or ~/.local/state/rdmawatch)",
                             folder_name)
                     .c_str());
  declared.value("--web.config.file", "FILE", options.web_config_file,
                 "TLS and logins, in the format of Prometheus's exporter-toolkit");
  declared.value("--log-format", "text|json", log_format_,
                 "(default: text, or the journal's format under systemd)");
}

Exit ServeFlags::run(Status (*serve)(const ServeOptions&, const Config&)) const {
  if (log_format_ && log_format_ != "text" && log_format_ != "json")
    throw CommandError("--log-format must be text or json", Exit::Usage);
  if (log_format_) log::set_format(log_format_ == "json" ? log::Format::Json : log::Format::Text);
  const Status served = serve(options, require(load_config(options.flags), Exit::Usage));
  require(served, !served && served.error().code == EINVAL ? Exit::Usage : Exit::Failure);
  return Exit::Success;
}

void add_serve(Options& root) {
  root.command("serve", "Run the daemon: poll, judge and serve metrics",
               "rdmawatch serve --listen 127.0.0.1:19879 --demo", std::make_unique<Serve>());
}

}  // namespace rdmawatch::cli
