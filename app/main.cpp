// The command line.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "app/commands/commands.hpp"
#include "app/failure.hpp"
#include "app/input/numbers.hpp"
#include "app/words.hpp"
#include "comm/capability/launcher.hpp"

namespace halox::app {
namespace {

constexpr const char* version_line = "halox " HALOX_VERSION;

/// As in run files; CLI11 would read 010 as eight.
std::string in_decimal(const std::string& text) {
  const std::optional<double> number = parse_number(text);
  return number ? fmt::format("{}", *number) : text;
}

CLI::App& add_command(CLI::App& program, const std::string& name, const std::string& description,
                      Arguments& arguments) {
  CLI::App& command = *program.add_subcommand(name, description);
  command.set_version_flag("--version", version_line);
  command.add_option("--report", arguments.report, "Write the results as JSON")->type_name("FILE.json");
  command.add_flag("--quiet", arguments.quiet, "Print only warnings and errors");
  return command;
}

CLI::Option& add_run_file(CLI::App& command, RunFile& file) {
  // One value a flag, taken as it is: CLI11 would split [64,64] into two.
  command
      .add_option_function<std::string>(
          "--set", [&](const std::string& assignment) { file.overrides.push_back(assignment); },
          "Change a key of the run file, as in --set grid.cells=[64,64]; null removes it")
      ->type_name("KEY=VALUE")
      ->trigger_on_parse();
  return *command.add_option("FILE", file.path, "The run file")->type_name("");
}

int parse_and_run(int argc, char** argv, bool speaks) {
  CLI::App program("halox: a stencil solver that exchanges halos over MPI, on CPUs and GPUs", "halox");
  program.set_version_flag("--version", version_line);
  program.require_subcommand(1);
  program.footer(
      "Exit status: 0 done, 1 the run failed, 2 bad input, 3 validation failed, 75 stopped with a checkpoint.");
  Arguments arguments;

  CLI::App& run =
      add_command(program, "run", "Solve the problem in a run file; start it alone or under mpirun or srun", arguments);
  add_run_file(run, arguments.file).required();
  run.add_option("--write-reference", arguments.reference_to_write, "Write the results as a reference for later runs")
      ->type_name("FILE.yaml");

  run.add_flag("--restart", arguments.restart, "Resume from the checkpoint in output.directory, if there is one");
  run.add_flag("--overwrite", arguments.overwrite,
               "Allow a checkpoint or another problem's results there to be removed");

  CLI::App& check = add_command(program, "check", "Read a run file and print its plan, without running it", arguments);
  add_run_file(check, arguments.file).required();
  check.add_option("--ranks", arguments.ranks, "The number of ranks to plan for")
      ->transform(in_decimal)
      ->check(CLI::Range(1, 1 << 30))
      ->type_name("N");

  CLI::App& doctor =
      add_command(program, "doctor", "Find out which transfers work with this MPI; start it alone", arguments);
  doctor
      .add_option("--launcher", arguments.launcher,
                  "What starts each check's job; by default 2 ranks by srun or mpiexec")
      ->type_name("\"CMD\"");
  doctor.add_option("--timeout", arguments.check_seconds, "Seconds after which a check counts as hung (10)")
      ->check(CLI::PositiveNumber)
      ->type_name("SECONDS");

  CLI::App& bench =
      add_command(program, "bench", "Time every usable exchange method; start it under mpirun or srun", arguments);
  add_run_file(bench, arguments.file);
  bench
      .add_option("--edges", arguments.edges, "Block sizes for the exchange alone, in cells an edge (16,32,64,128,256)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(in_decimal)
      ->check(CLI::Range(1, 1024))
      ->type_name("N,N");

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return speaks ? program.exit(request) : 0;
  } catch (const CLI::ParseError& error) {
    if (!program.get_subcommands().empty()) {
      throw bad_input(
          fmt::format("{}; see halox {} --help", error.what(), program.get_subcommands().front()->get_name()));
    }
    std::vector<std::string> names;
    for (const CLI::App* command : program.get_subcommands(nullptr)) names.push_back(command->get_name());
    throw bad_input(argc > 1 ? fmt::format("unknown command {}; {}", in_quotes(argv[1]), suggestion(argv[1], names))
                             : "give a command, as in halox run inputs/heat3d.yaml; see halox --help");
  }
  if (check.parsed()) return speaks ? check_command(arguments) : 0;
  if (doctor.parsed()) return doctor_command(arguments);
  if (bench.parsed()) return bench_command(arguments);
  return run_command(arguments);
}

}  // namespace
}  // namespace halox::app

int main(int argc, char** argv) {
  using namespace halox::app;
  const bool speaks = halox::detail::launch_from_environment().rank == 0;
  try {
    const int status = parse_and_run(argc, argv, speaks);
    if (status != 0 || (std::fflush(stdout) == 0 && std::ferror(stdout) == 0)) return status;
    throw Failure(Status::failed, "cannot write to standard output; free some space, or send it elsewhere");
  } catch (const Failure& failure) {
    if (speaks) print_error(failure.what());
    if (!speaks) std::this_thread::sleep_for(std::chrono::seconds(1));  // A launcher would kill the speaker first.
    return static_cast<int>(failure.status);
  } catch (const std::exception& error) {
    print_error(error.what());
    return static_cast<int>(Status::failed);
  }
}
