// Which arrays the stages of a system read and write.
#include <algorithm>
#include <numeric>

#include "kernels/stage/system.hpp"

namespace halox::kernels {
namespace {

constexpr int nobody = -1;

template <class Items, class Member>
bool names(const Items& items, int number, Member member) {
  return std::ranges::find(items, number, member) != items.end();
}

bool writes(const Stage& stage, int field) { return names(stage.assignments, field, &Assignment::target); }

bool reads_ghosts(const Stage& stage, int field) {
  const auto read = std::ranges::find(stage.reads, field, &FieldRead::field);
  return read != stage.reads.end() && read->has_ghosts();
}

/// A ghost m cells beyond a boundary follows from a cell up to m - 1 cells away on the other side.
Halo with_mirrors(Halo reach, const Geometry& geometry) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!std::ranges::any_of(geometry.boundaries[axis], mirrors)) continue;
    reach.low[axis] = std::max(reach.low[axis], reach.high[axis] - 1);
    reach.high[axis] = std::max(reach.high[axis], reach.low[axis] - 1);
  }
  return reach;
}

void list_reads(System& system, Stage& stage) {
  for (const Instruction& instruction : stage.instructions) {
    if (instruction.kind != Instruction::Kind::field) continue;
    if (!names(stage.reads, instruction.source, &FieldRead::field)) stage.reads.push_back({instruction.source});
    FieldRead& read = *std::ranges::find(stage.reads, instruction.source, &FieldRead::field);
    SystemField& field = system.fields[read.field];
    read.reach = with_mirrors(widest(read.reach, reach_of(instruction.offset)), field.geometry);
    stage.reach = widest(stage.reach, read.reach);
    field.has_ghosts = field.has_ghosts || read.has_ghosts();
  }
}

/// An assignment such as `last: u`, in a stage that also assigns u, needs no copy: `last` can take over u's array. This
/// gives the new owner of each field's array. A field with a source cannot take one over, since the source would change
/// values that neighbours still read.
std::vector<int> new_owners_in(const System& system, const Stage& stage) {
  std::vector<int> new_owners(system.fields.size(), nobody);
  for (const auto& [target, value] : stage.assignments) {
    const Instruction& given = stage.instructions[value];
    const bool is_a_copy = given.kind == Instruction::Kind::field && given.offset == std::array<int, 3>{};
    if (is_a_copy && writes(stage, given.source) && new_owners[given.source] == nobody &&
        !system.fields[target].has_source) {
      new_owners[given.source] = target;
    }
  }
  return new_owners;
}

void place_outputs(System& system, Stage& stage) {
  const std::vector<int> new_owners = new_owners_in(system, stage);
  stage.moves.resize(system.slots());
  std::iota(stage.moves.begin(), stage.moves.end(), 0);
  for (const auto& [target, value] : stage.assignments) {
    if (std::ranges::count(new_owners, target) > 0) {
      stage.moves[target] = stage.instructions[value].source;
      continue;
    }
    int freed = target;  // The end of a chain such as {u: ..., old: u, older: old}.
    while (new_owners[freed] != nobody) freed = new_owners[freed];
    stage.moves[target] = freed;
    // A prebuilt kernel tells the compiler that its input is never written.
    if (reads_ghosts(stage, freed) || (stage.prebuilt && freed == target)) {
      system.fields[target].has_spare = true;
      std::swap(stage.moves[target], stage.moves[system.spare_of(target)]);
    }
    stage.outputs.push_back({stage.moves[target], value});
  }
  if (std::ranges::is_sorted(stage.moves)) stage.moves.clear();

  for (const FieldRead& read : stage.reads) stage.operands.push_back(read.field);
  for (const Assignment& output : stage.outputs) {
    if (std::ranges::count(stage.operands, output.target) == 0) stage.operands.push_back(output.target);
  }
}

/// Fixed ghosts stay in an array only if no other field, with other boundaries, uses its ghosts in turn.
void refill_shared_ghosts(System& system, StageRange group) {
  const auto stages = std::span(system.stages).subspan(group.first, group.end - group.first);
  std::vector<SystemField*> sharing;
  for (int field = 0; field < std::ssize(system.fields); ++field) {
    const auto takes_anothers = [&](const Stage& stage) {
      return !stage.moves.empty() && stage.moves[field] != field &&
             (stage.moves[field] != system.spare_of(field) || stage.moves[system.spare_of(field)] != field);
    };
    if (system.fields[field].has_ghosts && std::ranges::any_of(stages, takes_anothers)) {
      sharing.push_back(&system.fields[field]);
    }
  }
  if (sharing.size() < 2) return;
  for (SystemField* field : sharing) field->geometry.varies.fill({true, true});
}

/// A field is complete after its last assignment. A source must wait for the stages that read it after that.
void add_completion(System& system, int field, int written_stages) {
  int first_write = nobody;
  int last_write = nobody;
  int last_read = nobody;
  for (int n = 0; n < written_stages; ++n) {
    if (names(system.stages[n].reads, field, &FieldRead::field)) last_read = n;
    if (!writes(system.stages[n], field)) continue;
    last_write = n;
    if (first_write == nobody) first_write = n;
  }
  const bool waits = system.fields[field].has_source && last_read > last_write;
  if (waits) system.stages.resize(written_stages + 1);
  const int last = waits ? written_stages : std::max(last_write, 0);
  Stage& stage = system.stages[last];
  stage.completes.push_back(field);
  const bool stays = stage.moves.empty() || stage.moves[field] == field;
  if (names(stage.outputs, field, &Assignment::target) || (stays && system.fields[field].has_source)) {
    stage.overwrites_completed = true;
  }
  system.fields[field].is_saved = first_write != nobody && first_write < last;
  if (system.fields[field].is_saved) system.stages[first_write].saves.push_back(field);
}

void find_predecessors(System& system) {
  std::vector<int> holds(system.slots(), nobody);  // By slot: the field whose first values are there.
  std::iota(holds.begin(), holds.begin() + std::ssize(system.fields), 0);
  for (const Stage& stage : system.stages) {
    for (const Assignment& output : stage.outputs) holds[output.target] = nobody;
    stage.move_arrays(std::vector(holds), holds);
    for (const int field : stage.completes) {
      if (system.fields[field].has_source) holds[field] = nobody;
    }
  }
  for (int field = 0; field < std::ssize(system.fields); ++field) {
    const auto slot = std::ranges::find(holds, field);
    system.fields[field].predecessor =
        slot == holds.end() ? system.copy_of(field) : static_cast<int>(slot - holds.begin());
  }
}

}  // namespace

bool System::has_array(int slot) const {
  const int number = slot % static_cast<int>(fields.size());
  const SystemField& field = fields[number];
  return slot == number || (slot == copy_of(number) ? field.is_saved : field.has_spare);
}

bool System::loses_predecessors() const {
  return std::ranges::any_of(
      fields, [&](const SystemField& field) { return !field.is_hidden && field.predecessor >= copy_of(0); });
}

StageRange first_group_of(const System& system, StageRange stages) {
  int end = stages.first + 1;
  while (end < stages.end && !system.stages[end].starts_a_group) ++end;
  return {stages.first, end};
}

void plan_arrays(System& system) {
  for (Stage& stage : system.stages) {
    list_reads(system, stage);
    place_outputs(system, stage);
  }
  const auto written_stages = static_cast<int>(system.stages.size());
  for (StageRange group; group.end < written_stages;) {
    group = first_group_of(system, {group.end, written_stages});
    refill_shared_ghosts(system, group);
  }
  for (int field = 0; field < std::ssize(system.fields); ++field) {
    if (!system.fields[field].is_hidden) add_completion(system, field, written_stages);
  }
  find_predecessors(system);
}

}  // namespace halox::kernels
