// Each pattern on a cube of simulated ranks, with the same part on every rank. It checks every ghost, and prints the
// most that any rank spent on the set-up. SimGrid gives each rank its own copy of the globals here.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <halox/halox.hpp>

namespace {

using halox::Box;
using halox::Index;
using halox::Index3;

struct Cost {
  Index allocated_bytes = 0;
  Index messages = 0;
  Index received_bytes = 0;
} cost;

void count_received(Index count, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  cost.received_bytes += count * size;
}

constexpr Index edge = 8;

struct Cube {
  int rank;
  halox::Decomposition cells;
  Box block = cells.block(rank);

  [[nodiscard]] Index number(Index3 cell) const {
    for (Index& index : cell) index = (index + cells.grid().cells[0]) % cells.grid().cells[0];
    return halox::ArrayShape::dense(cells.grid().box()).offset(cell);
  }

  /// With one ghost all round. `expected` gets what the exchange must make of it.
  std::vector<Index> array_of(const Box& own, Index components, std::vector<Index>& expected) const {
    std::vector<Index> array;
    for_each_cell(halox::Halo::uniform(1).around(own), [&](const Index3& cell) {
      expected.insert(expected.end(), components, number(cell));
      array.insert(array.end(), components, own.contains(cell) ? number(cell) : -1);
    });
    return array;
  }
};

void check(const Cube& cube, const std::string& pattern) {
  std::vector<Index> expected;
  std::vector<std::vector<Index>> arrays;
  std::vector<halox::AnyField> fields;
  const halox::Halo halo = halox::Halo::uniform(1);
  if (pattern == "components") {
    arrays.push_back(cube.array_of(cube.block, 3, expected));
    fields.emplace_back(halox::DistributedField{arrays[0], cube.cells, halo, "", halox::Components::interleaved(3)});
  } else if (pattern == "blocks") {
    std::vector<Box> blocks;
    for_each_cell(halox::Box{{}, {edge / 2, edge / 2, edge / 2}}, [&](const Index3& n) {
      blocks.push_back(Box{{}, {2, 2, 2}}.shifted(cube.block.shifted({2 * n[0], 2 * n[1], 2 * n[2]}).lo));
      arrays.push_back(cube.array_of(blocks.back(), 1, expected));
    });
    fields.emplace_back(halox::BlockField{halox::Field::of_blocks(arrays), cube.cells.grid(), blocks, halo});
  } else {
    arrays.push_back(cube.array_of(cube.block, 1, expected));
    halox::IndexedField list{arrays[0], {}, {}};
    for (std::size_t n = 0; n < expected.size(); ++n) {
      // As a partitioner numbers them: rank after rank.
      const Index cells = cube.cells.grid().cells[0];
      const Index3 cell{expected[n] % cells, expected[n] / cells % cells, expected[n] / cells / cells};
      const int owner = cube.cells.owners(Box::around(cell)).front();
      list.ids.push_back(owner * edge * edge * edge + halox::ArrayShape::dense(cube.cells.block(owner)).offset(cell));
      list.owned.push_back(arrays[0][n] >= 0);
    }
    fields.emplace_back(list);
  }

  cost = {};
  halox::Exchange exchange(MPI_COMM_WORLD, fields, {.method = "p2p"});
  Cost most = cost;
  exchange.run({std::visit([](const auto& field) { return field.field; }, fields[0])});
  std::vector<Index> found;
  for (const std::vector<Index>& array : arrays) found.insert(found.end(), array.begin(), array.end());
  if (found != expected) std::abort();
  PMPI_Allreduce(MPI_IN_PLACE, &most, 3, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  if (cube.rank == 0) {
    std::printf("%s %ld %ld %ld\n", pattern.c_str(), most.allocated_bytes, most.messages, most.received_bytes);
  }
}

}  // namespace

void* operator new(std::size_t bytes) {
  cost.allocated_bytes += static_cast<Index>(bytes);
  return std::malloc(bytes);  // NOLINT(cppcoreguidelines-no-malloc): this is what `new` stands on.
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  ++cost.messages;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Recv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  count_received(count, datatype);
  return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Allgather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  count_received(Index{recvcount} * ranks, recvtype);
  return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Index across = std::lround(std::cbrt(ranks));
  const halox::Grid grid{{across * edge, across * edge, across * edge}, {true, true, true}};
  for (const char* pattern : {"components", "blocks", "list"}) {
    check({rank, {grid, Index3{across, across, across}}}, pattern);
  }
  MPI_Finalize();
}
