# Builds against glibc 2.28 and the pinned libraries. compile.sh sets up the folders and these two variables.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARCH PINNED)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${ARCH})
set(CMAKE_CXX_COMPILER ${PINNED}/compiler-${ARCH}/bin/${ARCH}-conda-linux-gnu-g++)

set(CMAKE_FIND_ROOT_PATH ${PINNED}/${ARCH} ${PINNED}/headers)
set(CMAKE_PREFIX_PATH ${CMAKE_FIND_ROOT_PATH})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_LIBDIR} ${PINNED}/${ARCH}/lib/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")

set(CMAKE_CXX_FLAGS_INIT "-fPIE -fstack-protector-strong -D_FORTIFY_SOURCE=2 -ffile-prefix-map=${CMAKE_SOURCE_DIR}/=")
# With _FORTIFY_SOURCE, GCC 14 sees a write past a buffer in fmt that cannot happen.
string(APPEND CMAKE_CXX_FLAGS_INIT " -Wno-array-bounds")
# RPATH, unlike RUNPATH, goes before LD_LIBRARY_PATH, where a cluster's compiler modules put an older libstdc++.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-pie -Wl,-z,relro,-z,now,--disable-new-dtags,-rpath-link,${PINNED}/${ARCH}/lib")
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/rdmawatch")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
