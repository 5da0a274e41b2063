# All the flags that differ between compilers. The source's side of this is src/runtime/compiler.hpp.
#
#   common_flags     for every file
#   plain_flags      for all but the kernels, which must round alike on every processor
#   kernel_flags     for the kernels, which may fuse multiplications with additions
#   binding_flags    for the Python bindings, which only convert and call
#   precompile       whether to precompile the headers that most files include
#   known_levels     the SIMD levels, in the order of `Level` in src/runtime/dispatch.hpp
#   LEVEL_flags      what each level asks of the compiler

if(MSVC)  # or clang-cl, which takes the same command line
  # Conversions between integers and doubles are meant, and getenv is standard.
  set(common_flags /utf-8 /permissive- /Zc:__cplusplus /bigobj /W3 /wd4244 /wd4267 /D_CRT_SECURE_NO_WARNINGS)
  set(werror_flag /WX)
  set(avx2_flags /arch:AVX2)
  set(avx512_flags /arch:AVX512)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(APPEND common_flags -Wno-psabi /clang:-fno-math-errno)
    set(plain_flags /clang:-ffp-contract=off)
    set(kernel_flags /clang:-ffp-contract=fast -fno-lto)
  else()
    set(kernel_flags /fp:contract /GL-)
  endif()
else()
  set(common_flags -Wall -Wextra -Wpedantic -Wno-psabi -fno-math-errno)
  set(werror_flag -Werror)
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags -mavx512f -mavx512cd -mavx512dq -mavx512vl -mfma)
  set(plain_flags -ffp-contract=off)
  set(kernel_flags -ffp-contract=fast -fno-lto)
  set(binding_flags $<$<CONFIG:Release>:-O2>)
endif()
if(RIDGEKIT_WERROR)
  list(APPEND common_flags ${werror_flag})
endif()

# Two ways to compile from scratch sooner, at no cost in speed: shared headers are parsed once, and GCC lets
# its heap grow to 512 MiB before it collects garbage. ccache cannot cache with the first.
if(RIDGEKIT_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(precompile ON)
  list(APPEND common_flags --param=ggc-min-heapsize=524288)
  # A precompiled header loses the pragmas of RIDGEKIT_BEGIN_INTRINSICS.
  list(APPEND kernel_flags -Wno-uninitialized -Wno-maybe-uninitialized)
endif()

# Apple's and Microsoft's compilers may be told to build for another processor than the system's.
if(CMAKE_OSX_ARCHITECTURES)
  set(processor "${CMAKE_OSX_ARCHITECTURES}")
elseif(MSVC)
  set(processor "${CMAKE_CXX_COMPILER_ARCHITECTURE_ID}")
else()
  set(processor "${CMAKE_SYSTEM_PROCESSOR}")
endif()

set(known_levels baseline)
# On Windows, GCC does not align the stack for AVX's vectors.
if(processor MATCHES "^(x86_64|AMD64|amd64|x64)$" AND NOT (WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
  list(APPEND known_levels avx2 avx512)
endif()
