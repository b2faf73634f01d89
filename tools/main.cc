#include "tools/cli/command.h"
#include "tools/commands/commands.h"

int main(int argc, char** argv) {
  namespace cli = tenure::cli;
  return cli::Dispatch(
      {
          cli::RunCommand(),
          cli::SearchCommand(),
          cli::BenchCommand(),
          cli::TuneCommand(),
          cli::LiveCommand(),
          cli::ExecCommand(),
          cli::NewCommand(),
          cli::ListCommand(),
          cli::TestCommand(),
      },
      argc, argv);
}
