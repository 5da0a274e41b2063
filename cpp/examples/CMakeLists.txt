# A project of its own, which uses an installed ridgekit:
#   cmake -S cpp/examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.20)
project(ridgekit_examples LANGUAGES C CXX)

find_package(ridgekit 0.1 REQUIRED)
enable_testing()

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE ridgekit::ridgekit)
add_test(NAME tour COMMAND tour)

add_subdirectory(c)
