// Through the C interface, with each cell holding its global index: random staggerings, widths, memory orders, subsets
// and empty blocks, by every method. With the argument "device", the arrays are on the GPU.
#include <halox/halox.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bindings/device.h"

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__))

enum { fields = 3, seeds = 4, most_elements = 15 * 15 * 15 };

static int rank, ranks, on_device;
static unsigned long long state;

static void fail(int line) {
  fprintf(stderr, "rank %d: line %d fails; the last error is: %s\n", rank, line, halox_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static int between(int least, int most) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return least + (int)((state >> 33U) % (unsigned)(most - least + 1));
}

typedef struct {
  halox_field field;
  int elements;
  double values[most_elements];
  int origin[most_elements];  // The global index of each element's cell, or -1 if no exchange touches it.
  int is_own[most_elements];
} Array;

static void find_origins(Array* array) {
  const halox_field* field = &array->field;
  for (int n = 0; n < array->elements; ++n) {
    int64_t origin = 0;
    int axes_outside = 0;
    int is_exchanged = 1;
    for (int axis = 0; axis < field->array.axes; ++axis) {
      const int64_t own = field->array.extents[axis] - field->halo_low[axis] - field->halo_high[axis];
      const int64_t local = n * 8 / field->array.strides[axis] % field->array.extents[axis] - field->halo_low[axis];
      int64_t cell = field->start[axis] + local;
      if (field->periodic[axis]) cell = (cell + 4 * field->shape[axis]) % field->shape[axis];
      is_exchanged = is_exchanged && own > 0 && cell >= 0 && cell < field->shape[axis];
      axes_outside += local < 0 || local >= own;
      origin = origin * field->shape[axis] + cell;
    }
    array->origin[n] = is_exchanged && !(field->faces_only && axes_outside > 1) ? (int)origin : -1;
    array->is_own[n] = is_exchanged && axes_outside == 0;
  }
}

/// The blocks of an even split, which are often empty. The last that has cells also has a staggered field's last face.
static void draw(Array* array, MPI_Comm cart, int axes, const int64_t* cells, const int* periodic) {
  halox_field* field = &array->field;
  int64_t count[3];
  *field =
      (halox_field){.array = {.type = HALOX_FLOAT64, .memory = on_device, .axes = axes}, .faces_only = between(0, 1)};
  EXPECT(halox_cart_block(cart, axes, cells, field->start, count) == HALOX_OK);
  for (int axis = 0; axis < axes; ++axis) {
    const int more = between(0, 1);
    field->shape[axis] = cells[axis] + more;
    field->periodic[axis] = periodic[axis];
    field->halo_low[axis] = between(0, 3);
    field->halo_high[axis] = between(0, 3);
    if (count[axis] > 0 && field->start[axis] + count[axis] == cells[axis]) count[axis] += more;
    field->array.extents[axis] = field->halo_low[axis] + count[axis] + field->halo_high[axis];
  }
  const int first_is_contiguous = between(0, 1);
  array->elements = 1;
  for (int n = 0; n < axes; ++n) {
    const int axis = first_is_contiguous ? n : axes - 1 - n;
    field->array.strides[axis] = 8 * array->elements;
    array->elements *= (int)field->array.extents[axis];
  }
  field->array.data = on_device ? device_allocate(8 * (size_t)array->elements) : array->values;
  find_origins(array);
}

static void call(halox_status (*how)(halox_exchange*, int, const halox_array*, void*), halox_exchange* exchange,
                 Array* arrays, int chosen) {
  halox_array subset[fields] = {{0}};
  for (int f = 0; f < fields; ++f) {
    if ((chosen >> f) % 2) subset[f] = arrays[f].field.array;
    if (on_device) device_copy(arrays[f].field.array.data, arrays[f].values, 8 * (size_t)arrays[f].elements);
  }
  EXPECT(how(exchange, fields, subset, NULL) == HALOX_OK);
  if (how == halox_start) EXPECT(halox_progress(exchange) == HALOX_OK && halox_wait(exchange) == HALOX_OK);
  EXPECT(halox_finish(exchange) == HALOX_OK);
  for (int f = 0; on_device && f < fields; ++f) {
    device_copy(arrays[f].values, arrays[f].field.array.data, 8 * (size_t)arrays[f].elements);
  }
}

static void check_both_ways(halox_exchange* exchange, Array* arrays, int chosen) {
  static double sums[fields][8 * 8 * 8];
  memset(sums, 0, sizeof sums);
  for (Array* a = arrays; a < arrays + fields; ++a) {
    for (int n = 0; n < a->elements; ++n) a->values[n] = a->is_own[n] ? a->origin[n] : -1;
  }
  call(chosen % 2 ? halox_start : halox_run, exchange, arrays, chosen);
  for (int f = 0; f < fields; ++f) {
    Array* a = &arrays[f];
    for (int n = 0; n < a->elements; ++n) {
      EXPECT(a->values[n] == ((chosen >> f) % 2 || a->is_own[n] ? a->origin[n] : -1));
      a->values[n] = n + 7 * rank;
      if (a->origin[n] >= 0) sums[f][a->origin[n]] += a->values[n];
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, sums, sizeof sums / sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  call(halox_accumulate, exchange, arrays, chosen);
  for (int f = 0; f < fields; ++f) {
    const Array* a = &arrays[f];
    for (int n = 0; n < a->elements; ++n) {
      EXPECT(a->values[n] == ((chosen >> f) % 2 && a->is_own[n] ? sums[f][a->origin[n]] : n + 7 * rank));
    }
  }
}

/// Returns whether the method is offered.
static int check_random_fields(const char* method) {
  static Array arrays[fields];
  const int axes = between(1, 3);
  int parts[3] = {0};
  int periodic[3];
  int64_t cells[3];
  for (int axis = 0; axis < axes; ++axis) {
    periodic[axis] = between(0, 1);
    cells[axis] = between(1, 7);
  }
  MPI_Comm cart;
  MPI_Dims_create(ranks, axes, parts);
  MPI_Cart_create(MPI_COMM_WORLD, axes, parts, periodic, 0, &cart);
  halox_field described[fields];
  for (int f = 0; f < fields; ++f) {
    draw(&arrays[f], cart, axes, cells, periodic);
    described[f] = arrays[f].field;
  }
  described[1].start[0] = described[1].periodic[0] = HALOX_FROM_CART;

  halox_exchange* exchange = NULL;
  const halox_status status = halox_create(cart, fields, described, &(halox_options){.method = method}, &exchange);
  EXPECT(status == HALOX_OK || status == HALOX_UNAVAILABLE_ERROR);
  const int some = between(1, 6);
  if (status == HALOX_OK) check_both_ways(exchange, arrays, 7);
  if (status == HALOX_OK) check_both_ways(exchange, arrays, some);
  halox_destroy(exchange);
  for (int f = 0; on_device && f < fields; ++f) device_free(arrays[f].field.array.data);
  MPI_Comm_free(&cart);
  return status == HALOX_OK;
}

static int is_refused(halox_status status, const char* phrase) {
  return status == HALOX_USAGE_ERROR && strstr(halox_last_error(), phrase) != NULL;
}

static void check_misuse(void) {
  float cells[6][7] = {{0}};
  const halox_field good = {.array = {cells, HALOX_FLOAT32, HALOX_HOST, 2, {6, 6}, {0}, {0}},
                            .name = "vx",
                            .shape = {4, 4 * ranks},
                            .start = {0, 4 * rank},
                            .halo_low = {1, 1},
                            .halo_high = {1, 1}};
  halox_exchange* exchange = NULL;
  halox_field bad = good;
  bad.array.extents[1] += rank == ranks - 1;
  EXPECT(is_refused(halox_create(MPI_COMM_WORLD, 1, &bad, NULL, &exchange), "field 0 (vx) reaches outside its grid"));
  EXPECT(strstr(halox_last_error(), "shape is (4, 16), and this rank's array of (6, 7)") && exchange == NULL);
  bad = good;
  bad.array.type = rank == 1 ? 99 : HALOX_FLOAT32;
  EXPECT(
      is_refused(halox_create(MPI_COMM_WORLD, 1, &bad, NULL, &exchange), "rank 1: field 0 (vx) has no element type"));
  EXPECT(is_refused(halox_create(MPI_COMM_WORLD, 1, rank ? &good : NULL, NULL, &exchange), "equally many"));
  EXPECT(is_refused(halox_create(MPI_COMM_WORLD, 1, &good, &(halox_options){.buffers = rank}, &exchange), "`buffers`"));
  EXPECT(is_refused(halox_create(MPI_COMM_WORLD, 1, &good, NULL, rank ? &exchange : NULL), "is null"));
  EXPECT(is_refused(halox_create(MPI_COMM_NULL, 1, &good, NULL, &exchange), "MPI_COMM_NULL"));
  EXPECT(is_refused(halox_run(exchange, 1, &good.array, NULL), "the exchange is null"));

  EXPECT(halox_create(MPI_COMM_WORLD, 1, &good, NULL, &exchange) == HALOX_OK);
  EXPECT(is_refused(halox_wait(exchange), "not in flight"));
  bad.array.type = HALOX_INT32;
  EXPECT(is_refused(halox_run(exchange, 1, &bad.array, NULL), "was made for an array of (6, 6) float32"));
  halox_box box;
  halox_path path;
  EXPECT(halox_interior(exchange, 0, &box) == HALOX_OK && box.begin[1] == (rank > 0 ? 2 : 1) && box.end[0] == 5);
  EXPECT(is_refused(halox_interior(exchange, 1, &box), "no field 1"));
  EXPECT(halox_get_path(exchange, &path) == HALOX_OK && path.messages == (rank > 0) + (rank < ranks - 1));
  EXPECT(halox_start(exchange, 1, &good.array, NULL) == HALOX_OK);
  EXPECT(is_refused(halox_start(exchange, 1, &good.array, NULL), "still in flight"));
  halox_destroy(exchange);
}

// As a program calls it that was compiled with longer arrays, fields and paths, and with options that end at `buffers`.
static void check_other_header(void) {
  typedef struct {
    halox_array known;
    int64_t added;
  } later_array;
  struct {
    later_array array;
    char known[sizeof(halox_field) - sizeof(halox_array)];
    int64_t added;
  } fields[2] = {0};
  struct {
    halox_path known;
    int64_t added;
  } path = {.added = 7};
  const halox_sizes sizes = {sizeof(later_array), sizeof fields[0], offsetof(halox_options, no_trial), 0, sizeof path};
  const halox_options options = {.method = "rma-put", .threads = -1};

  double cells[2][3] = {{-1, rank, -1}, {-1, 10 + rank, -1}};
  for (int n = 0; n < 2; ++n) {
    const halox_field field = {.array = {.data = cells[n], .type = HALOX_FLOAT64, .axes = 1, .extents = {3}},
                               .shape = {ranks},
                               .start = {rank},
                               .halo_low = {1},
                               .halo_high = {1},
                               .periodic = {1}};
    fields[n].array.known = field.array;
    memcpy(fields[n].known, (const char*)&field + sizeof field.array, sizeof fields[n].known);
  }
  const later_array arrays[2] = {fields[0].array, fields[1].array};
  halox_exchange* exchange = NULL;
  EXPECT(halox_create_sized(sizes, MPI_COMM_WORLD, 2, (halox_field*)fields, &options, &exchange) == HALOX_OK);
  EXPECT(halox_run(exchange, 2, &arrays[0].known, NULL) == HALOX_OK);
  EXPECT(cells[0][2] == (rank + 1) % ranks && cells[1][2] == 10 + (rank + 1) % ranks);
  EXPECT(halox_get_path(exchange, &path.known) == HALOX_OK && !strcmp(path.known.method, "rma-put") && !path.added);
  halox_destroy(exchange);
  fields[1].added = rank == 1;
  EXPECT(is_refused(halox_create_sized(sizes, MPI_COMM_WORLD, 2, (halox_field*)fields, NULL, &exchange), "a later"));
}

int main(int argc, char** argv) {
  halox_gpu gpu = {.number = -1};
  on_device = argc > 1 && strcmp(argv[1], "device") == 0;
  if (on_device && (halox_prepare(NULL, &gpu) != HALOX_OK || gpu.number < 0)) return 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  EXPECT(ranks == 4);
  for (int number = 0; halox_method_name(number) != NULL; ++number) {
    int passed = 0;
    for (int seed = 0; seed < seeds; ++seed) passed += check_random_fields(halox_method_name(number));
    if (rank == 0 && passed == seeds) printf("%s passed\n", halox_method_name(number));
  }
  check_misuse();
  check_other_header();
  MPI_Finalize();
  halox_exchange* late = NULL;
  return !is_refused(halox_create(MPI_COMM_WORLD, 0, NULL, NULL, &late), "between MPI_Init and MPI_Finalize");
}
