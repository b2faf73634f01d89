# The elector library alone, for projects that do not use Bazel. See docs/shipping.md.
cmake_minimum_required(VERSION 3.20)

file(STRINGS cli/version.h version_line REGEX "kVersion")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(Tenure VERSION ${version} LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_package(absl REQUIRED)
find_package(CURL REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc core/*.cc elector/*.cc kube/*.cc os/*.cc)
add_library(tenure_elector STATIC ${sources})
add_library(Tenure::elector ALIAS tenure_elector)
set_target_properties(tenure_elector PROPERTIES EXPORT_NAME elector POSITION_INDEPENDENT_CODE ON)
target_compile_features(tenure_elector PUBLIC cxx_std_20)
target_link_libraries(tenure_elector
  PUBLIC absl::status absl::statusor
  PRIVATE absl::str_format absl::strings absl::time CURL::libcurl OpenSSL::SSL Threads::Threads
    # It was renamed in 0.8.
    $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>
    # Only headers, which users of the installed library do not need.
    $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Both tenure/lib/... and lib/... can be included, before and after installing.
set(headers "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${headers}/tenure")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}" "${headers}/tenure/lib" SYMBOLIC)
target_include_directories(tenure_elector BEFORE PRIVATE "${headers}/tenure")
target_include_directories(tenure_elector SYSTEM INTERFACE
  $<BUILD_INTERFACE:${headers}>
  $<BUILD_INTERFACE:${headers}/tenure>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tenure>)

set(installed_headers "${CMAKE_INSTALL_INCLUDEDIR}/tenure/lib")
install(FILES probe.h protocol.h timings.h DESTINATION "${installed_headers}")
install(FILES elector/gate.h elector/leader_elector.h elector/term.h DESTINATION "${installed_headers}/elector")
install(FILES kube/cluster_config.h kube/config_source.h DESTINATION "${installed_headers}/kube")

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/Tenure")
install(TARGETS tenure_elector EXPORT TenureTargets)
install(EXPORT TenureTargets NAMESPACE Tenure:: DESTINATION "${package}")
write_basic_package_version_file(TenureConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES TenureConfig.cmake "${PROJECT_BINARY_DIR}/TenureConfigVersion.cmake" DESTINATION "${package}")
