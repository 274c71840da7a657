#pragma once

#include <dlfcn.h>

// The function of that name which this library hides.
#define NEXT(function)                                                                             \
  ([] {                                                                                            \
    static const auto next = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)); \
    return next;                                                                                   \
  }())
