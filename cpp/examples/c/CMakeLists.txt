# Builds alone too, as a project that knows only C.
cmake_minimum_required(VERSION 3.20)
project(ridgekit_c_example LANGUAGES C)

find_package(ridgekit 0.1 REQUIRED)
enable_testing()

add_executable(cement cement.c)
set_target_properties(cement PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(cement PRIVATE ridgekit::ridgekit)
add_test(NAME cement COMMAND cement)
set_tests_properties(cement PROPERTIES PASS_REGULAR_EXPRESSION "k = 0.01308.*predicted")
