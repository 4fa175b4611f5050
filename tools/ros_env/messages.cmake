# The CMakeLists.txt of each package that build_messages.sh makes.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE})

foreach(dependency ament_cmake rosidl_default_generators std_msgs geometry_msgs)
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB messages RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PACKAGE} ${messages} DEPENDENCIES std_msgs geometry_msgs)
ament_package()
