cmake_minimum_required(VERSION 3.20)
project(recall_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs)

# `make build` compiles each library as one file, which is quicker. These two do not allow it.
foreach(part generator_c typesupport_introspection_cpp)
  if(TARGET ${PROJECT_NAME}__rosidl_${part})
    set_property(TARGET ${PROJECT_NAME}__rosidl_${part} PROPERTY UNITY_BUILD OFF)
  endif()
endforeach()

# CMake refuses to export NumPy's include folder when .venv lies inside this source tree.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# rosidl owns the Python package recall_ros, so our modules are installed into it. The source
# folder has no __init__.py, or it would hide the generated messages from Python run beside it.
ament_get_python_install_dir(python_dir)
install(DIRECTORY recall_ros/ DESTINATION "${python_dir}/${PROJECT_NAME}"
  PATTERN __pycache__ EXCLUDE)

# The executables name the Python that built them, so they run without activating its environment.
foreach(program camera_node feature_node learner_node classifier_node console_node
    console_link teach calibrate doctor sync)
  string(REPLACE "_node" ".node" module "${program}")
  string(REPLACE "_link" ".link" module "${module}")
  string(REPLACE "doctor" "doctor.command" module "${module}")
  configure_file(tools/executable.py.in "executables/${program}" @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/executables/${program}"
    DESTINATION lib/${PROJECT_NAME})
endforeach()

install(DIRECTORY config examples launch DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
