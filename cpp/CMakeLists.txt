include(GNUInstallDirs)
find_package(Threads REQUIRED)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-psabi -fno-math-errno $<$<BOOL:${RIDGEKIT_WERROR}>:-Werror>)

if(RIDGEKIT_PYTHON)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  if(NOT RIDGEKIT_XSIMD_INCLUDE_DIR)
    execute_process(
      COMMAND "${Python_EXECUTABLE}" -c
              "from importlib.util import find_spec; print(find_spec('pythran').submodule_search_locations[0])"
      OUTPUT_VARIABLE RIDGEKIT_XSIMD_INCLUDE_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endif()
elseif(NOT RIDGEKIT_XSIMD_INCLUDE_DIR)
  # xsimd's own version check would refuse every later major version too.
  find_package(xsimd REQUIRED)
  if(xsimd_VERSION VERSION_LESS 14)
    message(FATAL_ERROR "ridgekit needs xsimd 14 or later, but found ${xsimd_VERSION} in ${xsimd_DIR}. "
                        "Point -DRIDGEKIT_XSIMD_INCLUDE_DIR= at newer headers.")
  endif()
  get_target_property(RIDGEKIT_XSIMD_INCLUDE_DIR xsimd INTERFACE_INCLUDE_DIRECTORIES)
endif()

add_library(ridgekit
  src/platform/dense.cpp
  src/platform/dispatch.cpp
  src/platform/error.cpp
  src/platform/lapack.cpp
  src/platform/memory.cpp
  src/platform/threads.cpp
  src/moments/cross_products.cpp
  src/moments/rows.cpp
  src/moments/triangle.cpp
  src/spectrum/decompose.cpp
  src/spectrum/dependent.cpp
  src/spectrum/dual.cpp
  src/spectrum/gram.cpp
  src/spectrum/orthogonalize.cpp
  src/spectrum/problem.cpp
  src/spectrum/projection.cpp
  src/spectrum/solve.cpp
  src/spectrum/summary.cpp
  src/spectrum/triangle.cpp
  src/choice/choice.cpp
  src/choice/choose.cpp
  src/choice/chooser.cpp
  src/choice/curve_search.cpp
  src/choice/graph.cpp
  src/choice/holdout.cpp
  src/choice/low_rank.cpp
  src/choice/parser.cpp
  src/choice/row_block.cpp
  src/fit/diagnose.cpp
  src/fit/fit.cpp
  src/fit/inference.cpp
  src/fit/path.cpp
  src/batch/batch.cpp
  src/batch/fitter.cpp
  src/batch/rolling.cpp
  src/simulation/design.cpp
  src/simulation/sampler.cpp
  src/simulation/scores.cpp
  src/simulation/simulate.cpp)
add_library(ridgekit::ridgekit ALIAS ridgekit)
target_compile_features(ridgekit PUBLIC cxx_std_20)
target_include_directories(ridgekit
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(ridgekit PRIVATE Threads::Threads)

# The kernels, once per SIMD level. They stay out of link-time optimisation, which could move one
# level's code into another.
function(add_simd_level level)
  add_library(ridgekit_${level} OBJECT
    src/kernels/criteria.cpp
    src/kernels/eigen.cpp
    src/kernels/factor.cpp
    src/kernels/formula.cpp
    src/kernels/holdout.cpp
    src/kernels/iterative.cpp
    src/kernels/lanes.cpp
    src/kernels/loss.cpp
    src/kernels/multiply.cpp
    src/kernels/random.cpp
    src/kernels/rows.cpp
    src/kernels/table.cpp)
  target_include_directories(ridgekit_${level} PRIVATE include src)
  target_include_directories(ridgekit_${level} SYSTEM PRIVATE ${RIDGEKIT_XSIMD_INCLUDE_DIR})
  target_compile_definitions(ridgekit_${level} PRIVATE RIDGEKIT_LEVEL=${level})
  target_compile_options(ridgekit_${level} PRIVATE -ffp-contract=fast -fno-lto ${ARGN})
  target_sources(ridgekit PRIVATE $<TARGET_OBJECTS:ridgekit_${level}>)
  set_property(TARGET ridgekit APPEND PROPERTY RIDGEKIT_SIMD_LEVELS ${level})
endfunction()

add_simd_level(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  add_simd_level(avx2 -mavx2 -mfma)
  add_simd_level(avx512 -mavx512f -mavx512cd -mavx512dq -mavx512vl -mfma)
  target_compile_definitions(ridgekit PRIVATE RIDGEKIT_X86_LEVELS)
endif()

if(RIDGEKIT_PYTHON)
  add_subdirectory(bindings)
else()
  include(cmake/standalone.cmake)
endif()
if(RIDGEKIT_TESTS)
  add_subdirectory(tests)
endif()
if(RIDGEKIT_FUZZ)
  add_subdirectory(fuzz)
endif()
