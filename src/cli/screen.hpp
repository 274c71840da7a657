#pragma once

#include <termios.h>

#include <string>

namespace rdmawatch::cli {

// The terminal's alternate screen, with keys read one by one. All is put back on destruction.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Replaces what is shown. What does not fit is cut off.
  static void draw(const std::string& text);
  // Hands the terminal back and stops the process, until the shell continues it.
  void suspend();

 private:
  void enter();
  void leave();

  termios saved_{};
  int input_flags_ = 0;
};

}  // namespace rdmawatch::cli
