#ifndef TENURE_LIB_CLI_VERSION_H_
#define TENURE_LIB_CLI_VERSION_H_

namespace tenure::cli {

inline constexpr char kVersion[] = "0.2.0";

}  // namespace tenure::cli

#endif  // TENURE_LIB_CLI_VERSION_H_
