#include "rdmawatch/cli/run.hpp"

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <span>

#include "command.hpp"
#include "rdmawatch/base/fold.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/version.hpp"

namespace rdmawatch::cli {
namespace {

// CLI11 begins each line of a description at column 30.
std::string described(const char* help) {
  return join(fold(help, 70), "\n");
}

CLI::App& add_subcommand(CLI::App& parent, const char* name, const char* summary, const char* example) {
  return *parent.add_subcommand(name, described(summary))->footer(std::string("Example:\n  ") + example);
}

int fail(std::string_view message, Exit status) {
  std::string text;
  for (const std::string_view line : split(message, '\n')) text += printable(line) + "\n";
  log::flush();
  std::cerr << "rdmawatch: " << text;
  return static_cast<int>(status);
}

// CLI11 would call it an unexpected argument, or only miss a subcommand.
void refuse_unknown_command(const CLI::App& app, std::span<char*> words) {
  const auto commands = app.get_subcommands([](const CLI::App*) { return true; });
  if (commands.empty() || words.empty() || words[0][0] == '-') return;
  std::vector<std::string_view> names;
  for (const CLI::App* command : commands) {
    if (command->get_name() == words[0]) return refuse_unknown_command(*command, words.subspan(1));
    names.emplace_back(command->get_name());
  }
  throw CommandError("there is no command '" + std::string(words[0]) + "'; the nearest is '" +
                         std::string(nearest(words[0], names)) + "'\nSee --help.",
                     Exit::Usage);
}

}  // namespace

Duration duration_flag(std::string_view flag, const std::string& text, Duration shortest, Duration longest) {
  const bool bare = text.find_first_not_of("0123456789.") == std::string::npos;
  const auto duration = parse_duration(text + (bare ? "s" : ""));
  if (!duration) throw CommandError(std::string(flag) + ": " + duration.error().message, Exit::Usage);
  if (*duration < shortest || *duration > longest) {
    throw CommandError(std::string(flag) + " must be between " + format_duration(shortest) + " and " +
                           format_duration(longest),
                       Exit::Usage);
  }
  return *duration;
}

WallTime moment_flag(std::string_view flag, const std::string& text, WallTime now) {
  const bool bare = text.find_first_not_of("0123456789.") == std::string::npos;
  const auto moment = parse_moment(text + (bare ? "s" : ""), now);
  if (!moment) throw CommandError(std::string(flag) + ": " + moment.error().message, Exit::Usage);
  return *moment;
}

unsigned count_flag(std::string_view flag, const std::string& text, unsigned least, unsigned most) {
  const auto count = parse_unsigned(text);
  if (!count || *count < least || *count > most)
    throw CommandError(std::string(flag) + " must be a whole number between " + std::to_string(least) +
                           " and " + std::to_string(most),
                       Exit::Usage);
  return static_cast<unsigned>(*count);
}

void Options::command(const char* name, const char* summary, const char* example,
                      std::unique_ptr<Command> command) {
  Options own(add_subcommand(app_, name, summary, example), registry_);
  command->declare(own);
  registry_.emplace_back(&own.app_, std::move(command));
}

Options Options::group(const char* name, const char* summary, const char* example) {
  return {*add_subcommand(app_, name, summary, example).require_subcommand(1), registry_};
}

void Options::flag(const char* name, bool& target, const char* help) {
  app_.add_flag_callback(name, [&target] { target = true; }, described(help));
}

void Options::value(const char* name, const char* placeholder, std::optional<std::string>& target,
                    const char* help) {
  app_.add_option_function<std::string>(
          name, [&target](const std::string& text) { target = text; }, described(help))
      ->type_name(placeholder)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void Options::value_or(const char* name, const char* placeholder,
                       const std::function<void(const std::string&)>& take, const char* implied,
                       const char* help) {
  const auto take_last = [take, implied](const CLI::results_t& given) {
    take(given.empty() || given.back().empty() ? implied : given.back());
    return true;
  };
  app_.add_option(name, take_last, described(help))->type_name(placeholder)->expected(0, 1);
}

void Options::required(const char* name, const char* placeholder, std::string& target, const char* help) {
  app_.add_option(name, target, described(help))->type_name(placeholder)->required();
}

void Options::values(const char* name, const char* placeholder, std::vector<std::string>& target,
                     const char* help) {
  app_.add_option(name, target, described(help))->type_name(placeholder);
}

int run(int argc, char** argv) {
  CLI::App app("Watches the InfiniBand and RoCE ports of this machine.", "rdmawatch");
  app.set_version_flag("--version", "rdmawatch " + std::string(version()));
  app.require_subcommand(0, 1)->footer("Example:\n  rdmawatch serve --demo");
  Options::Registry registry;
  Options root(app, registry);
  for (const auto add :
       {add_serve,  add_status,  add_counters,    add_top,    add_metrics, add_check,    add_diagnose,
        add_events, add_history, add_maintenance, add_verify, add_ack,     add_baseline, add_audit,
        add_probe,  add_burst,   add_fabric,      add_fleet,  add_record,  add_config})
    add(root);

  // To a health checker, 1 and 2 are verdicts on the node, which a typo must never pass for.
  const std::string command_name =
      argc > 2 && (std::string_view(argv[1]) == "fabric" || std::string_view(argv[1]) == "fleet")
          ? argv[1] + std::string(" ") + argv[2]
      : argc > 1 ? argv[1]
                 : "";
  const bool checking = command_name == "check" || command_name == "audit" || command_name == "verify" ||
                        command_name == "fabric scan" || command_name == "fleet status";
  const auto failing_with = [&](Exit usual) {
    return checking ? Exit::Unknown : command_name == "fabric diff" ? Exit::Usage : usual;
  };
  const auto finish = [&](Exit status) {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      return fail(system_error("cannot write the output", errno).message,
                  failing_with(status == Exit::Success ? Exit::Failure : status));
    log::flush();
    return static_cast<int>(status);
  };
  if (checking) std::signal(SIGPIPE, SIG_IGN);
  try {
    if (argc > 1) refuse_unknown_command(app, std::span(argv, argc).subspan(1));
    app.parse(argc, argv);
    for (const auto& [parser, command] : registry) {
      if (parser->parsed()) return finish(command->run());
    }
    std::cerr << app.help();
    return static_cast<int>(Exit::Usage);
  } catch (const CLI::Success& help) {
    return finish(static_cast<Exit>(app.exit(help)));
  } catch (const Answered&) {
    return finish(Exit::Success);
  } catch (const CLI::ParseError& failure) {
    return fail(std::string(failure.what()) + "\nSee --help.", failing_with(Exit::Usage));
  } catch (const CommandError& failure) {
    return fail(failure.what(), failing_with(failure.status));
  } catch (const std::exception& failure) {
    return fail(failure.what(), failing_with(Exit::Failure));
  }
}

}  // namespace rdmawatch::cli
