#include "tools/cli/command.h"
#include "tools/exec/exec_command.h"
#include "tools/run/run_command.h"

int main(int argc, char** argv) {
  namespace cli = tenure::cli;
  return cli::Dispatch(
      {
          cli::RunCommand(),
          cli::ExecCommand(),
      },
      argc, argv);
}
