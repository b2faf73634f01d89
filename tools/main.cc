#include "lib/exec/command_line.h"
#include "tools/cli/dispatch.h"
#include "tools/commands/commands.h"

int main(int argc, char** argv) {
  namespace cli = tenure::cli;
  return cli::Dispatch(
      {
          cli::ExplainCommand(),
          cli::InspectCommand(),
          cli::RunCommand(),
          cli::SearchCommand(),
          cli::BenchCommand(),
          cli::TuneCommand(),
          cli::LiveCommand(),
          tenure::exec::ExecCommand(),
          cli::NewCommand(),
          cli::ListCommand(),
          cli::TestCommand(),
      },
      argc, argv);
}
