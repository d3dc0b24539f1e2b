// No rank ever holds all ids. They are dealt out in ranges, and each rank keeps a range. Every entry is sent to the
// keeper of its id, who pairs each ghost with its owner, and tells both ranks.
#include "comm/plan/list_plan.hpp"

#include <limits>

#include "comm/platform/sparse_all_to_all.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

using kernels::RowNumber;

/// An entry, as the keeper of its id sees it.
struct ListedEntry {
  Index id;
  int rank;
  RowNumber position : 31;
  RowNumber negates : 1;
};

struct EntryPair {
  int owner_rank;
  int ghost_rank;
  RowNumber owned;
  RowNumber ghost : 31;
  RowNumber negates : 1;
};

constexpr Index most_entries = std::numeric_limits<int>::max();

std::string entry_text(Index position, int rank, const FieldTitle& title) {
  return "entry " + std::to_string(position + title.first_index) + " on rank " + std::to_string(rank);
}

void check_entries(const IndexedField& field, int rank, const FieldTitle& title) {
  const Index count = std::ssize(field.ids);
  const std::string where = title.text + " on rank " + std::to_string(rank);
  if (std::ssize(field.owned) != count || (!field.signs.empty() && std::ssize(field.signs) != count)) {
    throw UsageError(where + " has " + std::to_string(count) +
                     " ids; give equally many of `owned`, and of any `signs`");
  }
  if (count > most_entries) throw UsageError(where + " has more than 2^31 - 1 entries; use more ranks");
  for (Index n = 0; n < count; ++n) {
    if (field.ids[n] < -1) {
      throw UsageError("in " + title.text + ", " + entry_text(n, rank, title) + " has the id " +
                       std::to_string(field.ids[n]) + "; an id is 0 or more, or -1 for an entry to leave alone");
    }
    if (!field.signs.empty() && field.ids[n] >= 0 && !field.owned[n] && std::abs(field.signs[n]) != 1) {
      throw UsageError("in " + title.text + ", " + entry_text(n, rank, title) + " has a sign that is neither 1 nor -1");
    }
  }
}

/// The owned entries, or the ghosts, whose ids this rank keeps, in order of id.
std::vector<ListedEntry> kept_entries(MPI_Comm comm, const IndexedField& field, bool owned, Index ids_in_a_range) {
  const int rank = rank_in(comm);
  const int ranks = size_of(comm);
  ItemsByRank<ListedEntry> by_keeper;
  for (std::size_t n = 0; n < field.ids.size(); ++n) {
    const Index id = field.ids[n];
    if (id < 0 || field.owned[n] != owned) continue;
    const bool negates = !field.signs.empty() && field.signs[n] < 0;
    by_keeper[keeper_of(id / ids_in_a_range, ranks)].push_back({id, rank, static_cast<RowNumber>(n), negates});
  }
  std::vector<ListedEntry> kept;
  for (const auto& [sender, entries] : sparse_all_to_all(comm, std::move(by_keeper))) {
    kept.insert(kept.end(), entries.begin(), entries.end());
  }
  if (!std::ranges::is_sorted(kept, {}, &ListedEntry::id)) std::ranges::sort(kept, {}, &ListedEntry::id);
  return kept;
}

ItemsByRank<EntryPair> pairs_by_rank(std::span<const ListedEntry> owners, std::span<const ListedEntry> ghosts,
                                     const FieldTitle& title) {
  const auto id_text = [&](const ListedEntry& entry) { return "id " + std::to_string(entry.id) + " of " + title.text; };
  const auto place = [&](const ListedEntry& entry) { return entry_text(entry.position, entry.rank, title); };
  if (const auto twice = std::ranges::adjacent_find(owners, {}, &ListedEntry::id); twice != owners.end()) {
    throw UsageError(id_text(*twice) + " has two owners, " + place(twice[0]) + " and " + place(twice[1]) +
                     "; mark only one as owned");
  }
  ItemsByRank<EntryPair> pairs;
  auto owner = owners.begin();
  for (const ListedEntry& ghost : ghosts) {
    while (owner != owners.end() && owner->id < ghost.id) ++owner;
    if (owner == owners.end() || owner->id != ghost.id) {
      throw UsageError(id_text(ghost) + " has no owner, and " + place(ghost) +
                       " needs its value; mark it as owned on one rank, or give that entry the id -1");
    }
    const EntryPair pair{owner->rank, ghost.rank, owner->position, ghost.position, ghost.negates};
    pairs[pair.owner_rank].push_back(pair);
    if (pair.ghost_rank != pair.owner_rank) pairs[pair.ghost_rank].push_back(pair);
  }
  return pairs;
}

// A short message follows its receiver's array, where codes mostly keep a neighbour's ghosts together, so that it is
// unpacked as one run. The owners of a long one do not stay in the cache, and are quickest to gather in their own
// order.
EntryList list_of(std::span<EntryPair> pairs, int rank) {
  constexpr std::size_t long_list = 8192;
  if (pairs.size() >= long_list) std::ranges::stable_sort(pairs, {}, &EntryPair::owned);
  const EntryPair& first = pairs.front();
  EntryList list{first.owner_rank == rank ? first.ghost_rank : first.owner_rank, first.negates != 0};
  for (const EntryPair& pair : pairs) {
    if (pair.owner_rank == rank) list.owned.push_back(pair.owned);
    if (pair.ghost_rank == rank) list.ghosts.push_back(pair.ghost);
  }
  return list;
}

ListPlan lists_of(const ItemsByRank<EntryPair>& from_keepers, int rank) {
  std::vector<EntryPair> pairs;
  for (const auto& [keeper, some] : from_keepers) pairs.insert(pairs.end(), some.begin(), some.end());
  const auto key_of = [](const EntryPair& pair) { return std::tuple(pair.owner_rank, pair.ghost_rank, +pair.negates); };
  std::ranges::sort(pairs, {}, [&](const EntryPair& pair) { return std::pair(key_of(pair), +pair.ghost); });
  ListPlan lists;
  for (auto first = pairs.begin(); first != pairs.end();) {
    const auto end = std::ranges::upper_bound(first, pairs.end(), key_of(*first), {}, key_of);
    lists.push_back(list_of({first, end}, rank));
    first = end;
  }
  return lists;
}

}  // namespace

ListPlan make_list_plan(MPI_Comm comm, const IndexedField& field, const FieldTitle& title) {
  refuse_together(comm, [&] { check_entries(field, rank_in(comm), title); });
  Index all_owned = std::count(field.owned.begin(), field.owned.end(), true);
  reduce_all(comm, {&all_owned, 1}, MPI_SUM);
  const Index ids_in_a_range = std::max<Index>(kernels::divide_up(all_owned, size_of(comm)), 1);
  const std::vector<ListedEntry> owners = kept_entries(comm, field, true, ids_in_a_range);
  const std::vector<ListedEntry> ghosts = kept_entries(comm, field, false, ids_in_a_range);
  ItemsByRank<EntryPair> pairs;
  refuse_together(comm, [&] { pairs = pairs_by_rank(owners, ghosts, title); });
  return lists_of(sparse_all_to_all(comm, std::move(pairs)), rank_in(comm));
}

}  // namespace halox::detail
