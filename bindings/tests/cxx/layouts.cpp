// Arrays in the other order of axes, and views. Only an ADIOS2 that was built for GPUs has these, so they run on paso alone.
#include "scenario.h"

#ifdef ADIOS2_HAVE_GPU_SUPPORT

namespace {

struct Cells {
    double *first;
};

} // namespace

namespace adios2 {

template <>
class AdiosView<Cells> {
public:
    AdiosView(const Cells &cells) : cells_(cells) {}
    double *data() const { return cells_.first; }
    MemorySpace memory_space() const { return MemorySpace::Host; }

private:
    Cells cells_;
};

} // namespace adios2

namespace {

using adios2::ArrayOrdering;

// Cell (i, j) of a column-major array of 2 by 3 is i + 2 * j. It is written as its first column and then the rest.
void writeColumns(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto cells = ramp(6);
    auto variable = io.DefineVariable<double>("a", {2, 3}, {0, 0}, {2, 1});
    variable.SetArrayLayout(ArrayOrdering::ColumnMajor);
    attempt("another layout", [&] { variable.SetArrayLayout(ArrayOrdering::RowMajor); });

    auto writer = io.Open("layouts.bp", Mode::Write);
    writer.Put(variable, Cells{cells.data()}, Mode::Sync);
    variable.SetSelection({{0, 1}, {2, 2}});
    variable.SetMemorySelection({{0, 1}, {2, 3}});
    writer.Put(variable, cells.data(), Mode::Sync);
    writer.Close();
}

void readColumns(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("layouts.bp", Mode::ReadRandomAccess);
    auto variable = io.InquireVariable<double>("a");
    say("shapes", variable.Shape(), variable.Shape(ArrayOrdering::ColumnMajor));

    variable.SetArrayLayout(ArrayOrdering::ColumnMajor);
    say("all", fetch(reader, variable));

    std::vector<double> row(3);
    variable.SetSelection({{1, 0}, {1, 3}});
    reader.Get(variable, Cells{row.data()}, Mode::Sync);
    say("second row", row);
    reader.Close();
}

Scenario layouts("layouts", writeColumns, readColumns);

} // namespace

#endif
