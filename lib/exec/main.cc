// tenure-exec: `tenure exec` alone, linked statically.

#include <nss.h>
#include <openssl/ssl.h>

#include <iostream>
#include <string>
#include <vector>

#include "lib/cli/command.h"
#include "lib/cli/version.h"
#include "lib/exec/command_line.h"

int main(int argc, char** argv) {
  namespace cli = tenure::cli;
  // These two are built in. Any other source that the host's nsswitch.conf
  // names would be loaded from the host's libraries.
  __nss_configure_lookup("hosts", "files dns");
  // So would a provider or an engine that the host's openssl.cnf names.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words.front() == "--version") {
    std::cout << "tenure-exec " << cli::kVersion << "\n";
    return cli::ExitStatus(cli::kExitOk);
  }
  return cli::ExitStatus(
      cli::Invoke(tenure::exec::ExecCommand(), "tenure-exec", words));
}
