#include "tools/bench/bench_command.h"
#include "tools/cli/command.h"
#include "tools/exec/exec_command.h"
#include "tools/list/list_command.h"
#include "tools/live/live_command.h"
#include "tools/run/run_command.h"
#include "tools/search/search_command.h"
#include "tools/test/test_command.h"
#include "tools/tune/tune_command.h"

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
