// The linker keeps the first copy of an inline function. Were that a test's, which is not optimised, the
// program's own code would run at half its speed.
#include <string>

template class std::basic_string<char>;
