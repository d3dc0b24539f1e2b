// The command line.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "app/bench/bench.hpp"
#include "app/common/failure.hpp"
#include "app/common/numbers.hpp"
#include "app/common/words.hpp"
#include "app/doctor/doctor.hpp"
#include "app/driver/check.hpp"
#include "app/driver/run.hpp"
#include "comm/platform/launcher.hpp"

namespace halox::app {
namespace {

constexpr const char* version_line = "halox " HALOX_VERSION;

/// As in run files; CLI11 would read 010 as eight.
std::string in_decimal(const std::string& text) {
  const std::optional<double> number = parse_number(text);
  return number ? fmt::format("{}", *number) : text;
}

template <class Request>
CLI::App& add_command(CLI::App& program, const std::string& name, const std::string& description, Request& request) {
  CLI::App& command = *program.add_subcommand(name, description);
  command.set_version_flag("--version", version_line);
  command.add_option("--report", request.report, "Write the results as JSON")->type_name("FILE.json");
  command.add_flag("--quiet", request.quiet, "Print only warnings and errors");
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

const CLI::App& add_run(CLI::App& program, RunRequest& request) {
  CLI::App& command =
      add_command(program, "run", "Solve the problem in a run file; start it alone or under mpirun or srun", request);
  add_run_file(command, request.file).required();
  command
      .add_option("--write-reference", request.reference_to_write, "Write the results as a reference for later runs")
      ->type_name("FILE.yaml");
  command.add_flag("--restart", request.restart, "Resume from the checkpoint in output.directory, if there is one");
  command.add_flag("--overwrite", request.overwrite,
                   "Allow a checkpoint or another problem's results there to be removed");
  return command;
}

const CLI::App& add_check(CLI::App& program, CheckRequest& request) {
  CLI::App& command = add_command(program, "check", "Read a run file and print its plan, without running it", request);
  add_run_file(command, request.file).required();
  command.add_option("--ranks", request.ranks, "The number of ranks to plan for")
      ->transform(in_decimal)
      ->check(CLI::Range(1, 1 << 30))
      ->type_name("N");
  return command;
}

const CLI::App& add_doctor(CLI::App& program, DoctorRequest& request) {
  CLI::App& command =
      add_command(program, "doctor", "Find out which transfers work with this MPI; start it alone", request);
  command
      .add_option("--launcher", request.launcher, "What starts each check's job; by default 2 ranks by srun or mpiexec")
      ->type_name("\"CMD\"");
  command.add_option("--timeout", request.check_seconds, "Seconds after which a check counts as hung (10)")
      ->check(CLI::PositiveNumber)
      ->type_name("SECONDS");
  return command;
}

const CLI::App& add_bench(CLI::App& program, BenchRequest& request) {
  CLI::App& command =
      add_command(program, "bench", "Time every usable exchange method; start it under mpirun or srun", request);
  add_run_file(command, request.file);
  command
      .add_option("--edges", request.edges, "Block sizes for the exchange alone, in cells an edge (16,32,64,128,256)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(in_decimal)
      ->check(CLI::Range(1, 1024))
      ->type_name("N,N");
  return command;
}

int parse_and_run(int argc, char** argv, bool speaks) {
  CLI::App program("halox: a stencil solver that exchanges halos over MPI, on CPUs and GPUs", "halox");
  program.set_version_flag("--version", version_line);
  program.require_subcommand(1);
  program.footer(
      "Exit status: 0 done, 1 the run failed, 2 bad input, 3 validation failed, 75 stopped with a checkpoint.");
  RunRequest run_request;
  CheckRequest check_request;
  DoctorRequest doctor_request;
  BenchRequest bench_request;
  const CLI::App& run_command = add_run(program, run_request);
  const CLI::App& check_command = add_check(program, check_request);
  const CLI::App& doctor_command = add_doctor(program, doctor_request);
  const CLI::App& bench_command = add_bench(program, bench_request);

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
  if (run_command.parsed()) return run(run_request);
  if (bench_command.parsed()) return bench(bench_request);
  if (doctor_command.parsed()) doctor(doctor_request);
  if (check_command.parsed() && speaks) check_plan(check_request);
  return static_cast<int>(Status::done);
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
