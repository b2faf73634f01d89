# Read by find_package(Tenure). It defines Tenure::elector.
include(CMakeFindDependencyMacro)
find_dependency(absl)
find_dependency(CURL)
find_dependency(OpenSSL)
find_dependency(Threads)
find_dependency(yaml-cpp)
include("${CMAKE_CURRENT_LIST_DIR}/TenureTargets.cmake")
