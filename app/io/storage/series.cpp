#include "app/io/storage/series.hpp"

#include <fmt/format.h>

#include "app/io/storage/names.hpp"
#include "app/io/whole_file.hpp"

namespace halox::app {
namespace {

std::string escaped(const std::string& text) {
  std::string xml;
  for (const char letter : text) {
    xml += std::string_view("&<>\"'").find(letter) == std::string_view::npos
               ? std::string(1, letter)
               : fmt::format("&#{};", static_cast<int>(letter));
  }
  return xml;
}

/// XDMF lists the slowest axis first, in origins and spacings too.
template <class Number>
std::string listed_z_first(const std::array<Number, 3>& numbers, Number added = 0) {
  return fmt::format("{} {} {}", numbers[2] + added, numbers[1] + added, numbers[0] + added);
}

// Always three axes: readers put a two-axis mesh into the y-z plane. A missing axis is one thin cell.
std::string series_of(const Problem& problem, const std::set<Index>& steps) {
  const Mesh& mesh = problem.mesh;
  std::array<double, 3> spacing = mesh.spacing;
  std::fill(spacing.begin() + mesh.axes, spacing.end(), spacing[0]);

  std::string xml =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n"
      "<Grid Name=\"fields\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
  for (const Index step : steps) {
    xml += fmt::format(R"(  <Grid Name="step {}" GridType="Uniform">
    <Time Value="{}"/>
    <Topology TopologyType="3DCoRectMesh" Dimensions="{}"/>
    <Geometry GeometryType="ORIGIN_DXDYDZ">
      <DataItem Dimensions="3" NumberType="Float" Precision="8" Format="XML">{}</DataItem>
      <DataItem Dimensions="3" NumberType="Float" Precision="8" Format="XML">{}</DataItem>
    </Geometry>
)",
                       step, problem.time_at(step), listed_z_first(mesh.grid.cells, Index{1}),
                       listed_z_first(mesh.origin), listed_z_first(spacing));
    for (const FieldSettings& field : problem.fields) {
      xml += fmt::format(R"(    <Attribute Name="{}" AttributeType="Scalar" Center="Cell">
      <DataItem Dimensions="{}" NumberType="Float" Precision="{}" Format="HDF">{}:/{}</DataItem>
    </Attribute>
)",
                         escaped(field.name), listed_z_first(mesh.grid.cells), problem.cell_bytes(),
                         snapshot_name(step), escaped(stored_name(field.name)));
    }
    xml += "  </Grid>\n";
  }
  return xml + "</Grid>\n</Domain>\n</Xdmf>\n";
}

}  // namespace

Series::Series(std::filesystem::path path, const Problem& problem, std::set<Index> steps)
    : path_(std::move(path)), problem_(problem), steps_(std::move(steps)) {}

void Series::add(Index step, double snapshot_bytes) {
  steps_.insert(step);
  unlisted_bytes_ += snapshot_bytes;
  if (unlisted_bytes_ >= file_bytes_) flush();
}

void Series::flush() {
  if (unlisted_bytes_ == 0) return;
  const std::string xml = series_of(problem_, steps_);
  write_whole_file(path_, xml);
  file_bytes_ = static_cast<double>(xml.size());
  unlisted_bytes_ = 0;
}

}  // namespace halox::app
