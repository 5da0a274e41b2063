# Builds the library as it ships, and the Eigen code beside it for this very CPU.
cmake_minimum_required(VERSION 3.20)
project(ridgekit_benchmarks LANGUAGES C CXX)
set(CMAKE_BUILD_TYPE Release)

find_package(Eigen3 REQUIRED NO_MODULE)
add_subdirectory(../.. ridgekit EXCLUDE_FROM_ALL)

add_library(by_hand STATIC by_hand.cpp)
target_compile_features(by_hand PUBLIC cxx_std_20)
target_compile_options(by_hand PRIVATE -march=native -fno-math-errno)
target_link_libraries(by_hand PRIVATE Eigen3::Eigen)

add_executable(small_fit small_fit.cpp)
target_link_libraries(small_fit PRIVATE by_hand ridgekit::ridgekit)
