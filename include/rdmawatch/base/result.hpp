#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace rdmawatch {

struct Error {
  std::string message;
  int code = 0;  // errno, where the system gave one
};

// "what: No such file or directory"
Error system_error(std::string_view what, int code);

// A value, or the reason that there is none.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  T value_or(T fallback) const {
    if (*this) return **this;
    return fallback;
  }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

struct Done {};
using Status = Result<Done>;

}  // namespace rdmawatch
