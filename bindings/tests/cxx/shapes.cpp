// Shapes, blocks and selections, in both modes of reading.
#include "scenario.h"

namespace {

// The shapes that need no special reader, over three steps. "rare" is absent from the second.
void writeShapes(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto grid = io.DefineVariable<double>("grid", {4 * world.size, 3});
    auto growing = io.DefineVariable<double>("growing", {1}, {0}, {1});
    auto rare = io.DefineVariable<double>("rare", {world.size}, {world.rank}, {1});
    auto local = io.DefineVariable<double>("local", {}, {}, {1});
    auto joined = io.DefineVariable<double>("joined", {adios2::JoinedDim, 2}, {}, {1, 2});
    auto each = io.DefineVariable<double>("each", {adios2::LocalValueDim});
    auto time = io.DefineVariable<double>("time");
    say(grid.ShapeID(), local.ShapeID(), joined.ShapeID(), each.ShapeID(), time.ShapeID());

    auto writer = io.Open("shapes.bp", Mode::Write);
    for (size_t step = 0; step < 3; step++) {
        writer.BeginStep();
        const auto cells = ramp(12, 100 * step + 12 * world.rank);
        for (size_t half = 0; half < 2; half++) {
            grid.SetSelection({{4 * world.rank + 2 * half, 0}, {2, 3}});
            writer.Put(grid, &cells[6 * half]);
        }
        growing.SetShape({(step + 1) * world.size});
        growing.SetSelection({{(step + 1) * world.rank}, {step + 1}});
        writer.Put(growing, cells.data());
        if (step != 1) {
            writer.Put(rare, cells.data());
        }
        local.SetSelection({{}, {2 + step + world.rank}});
        writer.Put(local, cells.data());
        joined.SetSelection({{}, {1 + world.rank + step, 2}});
        writer.Put(joined, cells.data());
        writer.Put(each, cells[0]);
        writer.Put(time, 0.5 * double(step));
        say(writer.CurrentStep(), writer.BetweenStepPairs(), grid.Start(), grid.Count(), growing.Shape());
        writer.EndStep();
    }
    writer.Close();
}

void sayBlocks(const std::vector<adios2::Variable<double>::Info> &blocks) {
    for (const auto &block : blocks) {
        if (block.IsValue) {
            say("  value", block.BlockID, block.Value);
        } else {
            say("  block", block.BlockID, block.WriterID, block.Start, block.Count, block.Min, block.Max);
        }
    }
}

void sayInStep(adios2::Engine &reader, adios2::Variable<double> variable) {
    say(variable.Name(), variable.ShapeID(), variable.Shape(), variable.MinMax());
    const auto blocks = reader.BlocksInfo(variable, reader.CurrentStep());
    sayBlocks(blocks);
    // Of a joined array ADIOS2 selects at first only the first writer's rows.
    if (variable.Name() == "joined") {
        variable.SetSelection({{0, 0}, variable.Shape()});
    }
    if (variable.ShapeID() != adios2::ShapeID::LocalArray) {
        say("  whole", variable.Start(), variable.Count(), fetch(reader, variable));
    }
    if (variable.Name() == "local" || variable.Name() == "grid") {
        for (const auto &block : blocks) {
            variable.SetBlockSelection(block.BlockID);
            say("  by block", variable.BlockID(), variable.Count(), variable.SelectionSize(), fetch(reader, variable));
        }
    }
}

void readStepByStep(adios2::IO io) {
    auto reader = io.Open("shapes.bp", Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        say("step", reader.CurrentStep(), bool(io.InquireVariable<double>("rare")), io.VariableType("rare"));
        for (const auto &entry : io.AvailableVariables(true)) {
            sayInStep(reader, io.InquireVariable<double>(entry.first));
        }
        reader.EndStep();
    }
    say(reader.BeginStep(adios2::StepMode::Read, 0));
    reader.Close();
}

void readAtRandom(adios2::IO io) {
    auto reader = io.Open("shapes.bp", Mode::ReadRandomAccess);
    say("steps", reader.Steps());
    auto available = io.AvailableVariables();
    // For a joined array ADIOS2 gives the last step's shape, whichever step is selected.
    available["joined"].erase("Shape");
    for (const auto &entry : available) {
        auto variable = io.InquireVariable<double>(entry.first);
        say(entry, variable.Steps(), variable.StepsStart(), variable.Min(), variable.Max());
    }

    auto grid = io.InquireVariable<double>("grid");
    for (const auto &step : reader.AllStepsBlocksInfo(grid)) {
        say("grid in step", step.first, grid.MinMax(step.first));
        sayBlocks(step.second);
    }
    say(grid.AllStepsBlocksInfo().size());
    grid.SetSelection({{1, 1}, {2, 2}});
    grid.SetStepSelection({1, 2});
    say(grid.SelectionSize(), fetch(reader, grid));

    auto growing = io.InquireVariable<double>("growing");
    for (size_t step = 0; step < growing.Steps(); step++) {
        growing.SetStepSelection({step, 1});
        growing.SetSelection({{0}, growing.Shape(step)});
        say(growing.Shape(), fetch(reader, growing));
    }

    auto rare = io.InquireVariable<double>("rare");
    rare.SetStepSelection({1, 1});
    say(reader.GetAbsoluteSteps(rare), fetch(reader, rare));

    auto local = io.InquireVariable<double>("local");
    local.SetStepSelection({2, 1});
    local.SetBlockSelection(0);
    say(local.Count(), fetch(reader, local));

    auto time = io.InquireVariable<double>("time");
    time.SetStepSelection({0, 3});
    say(fetch(reader, time));
    reader.Close();
}

void readWithSelections(adios2::IO io) {
    auto reader = io.Open("shapes.bp", Mode::ReadRandomAccess);
    auto grid = io.InquireVariable<double>("grid");
    const auto corner = adios2::Selection::BoundingBox({1, 1}, {2, 2});
    for (const auto &selection : {corner, corner.WithSteps(2, 1), adios2::Selection::All()}) {
        std::vector<double> cells;
        reader.Get(grid, cells, selection, Mode::Sync);
        say(grid.SelectionSize(selection), cells);
    }
    reader.Close();
}

void readShapes(const World &world) {
    auto adios = world.adios();
    readStepByStep(adios.DeclareIO("steps"));
    readAtRandom(adios.DeclareIO("random"));
    readWithSelections(adios.DeclareIO("selections"));
}

// Each rank writes the inside of an array with ghost cells. The last column is never written.
void writeGhosts(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto field = io.DefineVariable<double>("field", {2 * world.size, 4}, {2 * world.rank, 0}, {2, 3});
    auto empty = io.DefineVariable<double>("empty", {2}, {0}, {world.rank == 0 ? 2u : 0u});
    field.SetMemorySelection({{1, 2}, {4, 6}});
    const auto padded = ramp(24, 100 * world.rank);
    auto writer = io.Open("ghosts.bp", Mode::Write);
    writer.BeginStep();
    writer.Put(field, padded.data());
    writer.Put(empty, world.rank == 0 ? padded.data() : nullptr);
    writer.EndStep();
    writer.Close();
}

void readGhosts(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("ghosts.bp", Mode::Read);
    reader.BeginStep();
    auto field = io.InquireVariable<double>("field");
    std::vector<double> whole(8 * world.size, -1);
    reader.Get(field, whole.data(), Mode::Sync);
    say("with a gap", whole, field.MinMax());

    std::vector<double> padded(20, -1);
    field.SetSelection({{0, 1}, {2, 2}});
    field.SetMemorySelection({{1, 2}, {4, 5}});
    reader.Get(field, padded.data(), Mode::Sync);
    say("among ghosts", padded);
    field.SetMemorySelection();
    say("plain again", fetch(reader, field));

    auto empty = io.InquireVariable<double>("empty");
    say(fetch(reader, empty), reader.BlocksInfo(empty, 0).size());
    empty.SetSelection({{0}, {0}});
    say(fetch(reader, empty));
    reader.EndStep();
    reader.Close();
}

void writeOrders(const World &world) {
    auto adios = world.adios();
    for (auto order : {adios2::ArrayOrdering::RowMajor, adios2::ArrayOrdering::ColumnMajor}) {
        const std::string path = order == adios2::ArrayOrdering::RowMajor ? "rows.bp" : "columns.bp";
        auto io = adios.DeclareIO(path, order);
        auto field = io.DefineVariable<double>("field", {2, 3 * world.size}, {0, 3 * world.rank}, {2, 3});
        const auto cells = ramp(6, 100 * world.rank);
        auto writer = io.Open(path, Mode::Write);
        writer.BeginStep();
        writer.Put(field, cells.data());
        writer.EndStep();
        writer.Close();
    }
}

void readOrders(const World &world) {
    auto adios = world.adios();
    for (auto order : {adios2::ArrayOrdering::RowMajor, adios2::ArrayOrdering::ColumnMajor}) {
        for (const char *path : {"rows.bp", "columns.bp"}) {
            auto io = adios.DeclareIO("in", order);
            auto reader = io.Open(path, Mode::Read);
            reader.BeginStep();
            auto field = io.InquireVariable<double>("field");
            say(path, field.Shape(), fetch(reader, field));
            sayBlocks(reader.BlocksInfo(field, 0));
            field.SetSelection({{1, 0}, {1, 2}});
            say(fetch(reader, field));
            reader.EndStep();
            reader.Close();
            say(adios.RemoveIO("in"));
        }
    }
}

Scenario shapes("shapes", writeShapes, readShapes);
Scenario ghosts("ghosts", writeGhosts, readGhosts);
Scenario orders("orders", writeOrders, readOrders);

} // namespace
