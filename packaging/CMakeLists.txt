# Lays out the installed files other than the program, without a compiler. build.sh uses it.
cmake_minimum_required(VERSION 3.20)
project(rdmawatch LANGUAGES NONE)

# GNUInstallDirs would ask the compiler for this.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)
include(../cmake/Install.cmake)
