#include "screen.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "rdmawatch/base/text.hpp"
#include "terminal.hpp"

namespace rdmawatch::cli {
namespace {

void send(std::string_view text) {
  print_verbatim(text);
  static_cast<void>(std::fflush(stdout));
}

}  // namespace

Screen::Screen() : input_flags_(fcntl(STDIN_FILENO, F_GETFL)) {
  tcgetattr(STDIN_FILENO, &saved_);
  enter();
}

Screen::~Screen() {
  leave();
}

void Screen::enter() {
  termios keys = saved_;
  keys.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  keys.c_cc[VMIN] = 1;
  keys.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  // The alternate screen, no cursor, and no wrapping of long lines.
  send("\x1b[?1049h\x1b[?25l\x1b[?7l");
}

void Screen::leave() {
  send("\x1b[?7h\x1b[?25h\x1b[?1049l");
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_);
  fcntl(STDIN_FILENO, F_SETFL, input_flags_);
}

void Screen::suspend() {
  leave();
  static_cast<void>(std::raise(SIGSTOP));
  enter();
}

void Screen::draw(const std::string& text) {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  auto lines = split(text, '\n');
  std::string more;
  if (size.ws_row > 1 && lines.size() > size.ws_row) {
    more = std::to_string(lines.size() - size.ws_row + 1) + " more lines";
    lines.resize(size.ws_row);
    lines.back() = more;
  }
  std::string frame = "\x1b[H";
  for (const std::string_view& line : lines)
    frame.append(&line == lines.data() ? "" : "\n").append("\x1b[2K").append(line);
  send(frame + "\x1b[J");
}

}  // namespace rdmawatch::cli
