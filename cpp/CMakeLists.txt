include(GNUInstallDirs)
find_package(Threads REQUIRED)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(cmake/compilers.cmake)
add_compile_options(${common_flags})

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

set(levels ${RIDGEKIT_SIMD_LEVELS})
if(NOT levels)
  set(levels ${known_levels})
endif()
set(level_bits 0)
foreach(level IN LISTS levels)
  list(FIND known_levels ${level} position)
  if(position LESS 0)
    message(FATAL_ERROR "RIDGEKIT_SIMD_LEVELS has '${level}', but this processor's are: ${known_levels}")
  endif()
  math(EXPR level_bits "${level_bits} | (1 << ${position})")
endforeach()
add_compile_definitions(RIDGEKIT_BUILT_LEVELS=${level_bits})

# The C API and the choice of LAPACK differ between builds, which add them themselves.
file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(system|no)_lapack.cpp$")
add_library(ridgekit ${sources})
add_library(ridgekit::ridgekit ALIAS ridgekit)
target_compile_features(ridgekit PUBLIC cxx_std_20)
target_include_directories(ridgekit
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_include_directories(ridgekit SYSTEM PRIVATE ${RIDGEKIT_XSIMD_INCLUDE_DIR})
target_compile_options(ridgekit PRIVATE ${plain_flags})
target_link_libraries(ridgekit PRIVATE Threads::Threads)

# Files of one folder share most of their headers and templates, which a unity build compiles once.
# So no two files of a folder may give one name to different things, even in unnamed namespaces.
set_target_properties(ridgekit PROPERTIES
  UNITY_BUILD ${RIDGEKIT_UNITY} UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
if(precompile)
  target_precompile_headers(ridgekit PRIVATE <cmath> <numeric> include/ridgekit/ridgekit.hpp)
endif()

# The kernels, once per SIMD level. They stay out of link-time optimisation, which could move one
# level's code into another.
file(GLOB kernel_tables CONFIGURE_DEPENDS src/*/simd/table.cpp)
foreach(level IN LISTS levels)
  add_library(ridgekit_${level} OBJECT ${kernel_tables})
  target_include_directories(ridgekit_${level} PRIVATE include src)
  target_include_directories(ridgekit_${level} SYSTEM PRIVATE ${RIDGEKIT_XSIMD_INCLUDE_DIR})
  target_compile_definitions(ridgekit_${level} PRIVATE RIDGEKIT_LEVEL=${level})
  target_compile_options(ridgekit_${level} PRIVATE ${kernel_flags} ${${level}_flags})
  if(precompile)
    target_precompile_headers(ridgekit_${level} PRIVATE include/ridgekit/ridgekit.hpp src/runtime/simd/vec.hpp)
  endif()
  target_sources(ridgekit PRIVATE $<TARGET_OBJECTS:ridgekit_${level}>)
endforeach()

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
