// What programs do that ADIOS2's manual does not promise, and that works there all the same.
#include "scenario.h"

namespace {

using adios2::StepStatus;

void writeLooseShapes(const World &world, adios2::IO io) {
    const size_t rows = 4 * world.size;
    auto late = io.DefineVariable<double>("late", {rows}, {4 * world.rank}, {4});
    auto shrinking = io.DefineVariable<double>("shrinking", {rows}, {4 * world.rank}, {4});
    auto idle = io.DefineVariable<double>("idle", {2, 3});
    auto twice = io.DefineVariable<int>("twice");
    auto twiceLocal = io.DefineVariable<int>("twice local", {adios2::LocalValueDim});
    auto none = io.DefineVariable<double>("none", {}, {}, {0});

    auto writer = io.Open("loose.bp", Mode::Write);
    for (size_t step = 0; step < 3; step++) {
        const auto cells = ramp(6, 10 * step + 1);
        writer.BeginStep();
        writer.Put(late, cells.data());
        late.SetShape({rows + step + 1});

        const size_t count = 4 - step;
        shrinking.SetShape({count * world.size});
        shrinking.SetSelection({{count * world.rank}, {count}});
        writer.Put(shrinking, cells.data());

        idle.SetSelection({{0, 0}, {world.rank == 0 ? 2U : 0U, 3}});
        writer.Put(idle, cells.data());
        idle.SetSelection({{7, 0}, {0, 3}});
        writer.Put(idle, static_cast<const double *>(nullptr));
        writer.Put(none, static_cast<const double *>(nullptr));

        for (int value : {1, 2}) {
            writer.Put(twice, value);
            writer.Put(twiceLocal, value + 10 * int(world.rank));
        }
        writer.EndStep();
    }
    writer.Close();
}

void readLooseShapes(adios2::IO io) {
    auto reader = io.Open("loose.bp", Mode::ReadRandomAccess);
    for (size_t step = 0; step < 3; step++) {
        for (const char *name : {"late", "shrinking", "idle", "none"}) {
            auto array = io.InquireVariable<double>(name);
            array.SetStepSelection({step, 1});
            std::vector<double> cells(array.SelectionSize(), -1);
            reader.Get(array, cells);
            reader.PerformGets();
            say(name, array.Shape(), array.Count(), cells);
        }
        for (const char *name : {"twice", "twice local"}) {
            auto value = io.InquireVariable<int>(name);
            value.SetStepSelection({step, 1});
            say(name, fetch(reader, value));
        }
    }
    reader.Close();
}

void writeAndRemove(const World &world, adios2::IO io) {
    auto writer = io.Open("removed.bp", Mode::Write);
    const int nothingListed[1] = {};
    io.DefineAttribute<int>("empty list", nothingListed, 0);
    const std::string noText[1];
    io.DefineAttribute<std::string>("no texts", noText, 0);
    io.DefineAttribute<std::string>("empty text", "");
    for (size_t step = 0; step < 3; step++) {
        writer.BeginStep();
        auto row = io.DefineVariable<double>("row", {2 * world.size}, {2 * world.rank}, {2});
        writer.Put(row, ramp(2, step).data(), Mode::Sync);
        io.DefineAttribute<size_t>("of step " + std::to_string(step), step);
        io.DefineAttribute<size_t>("again", step);
        io.RemoveAllAttributes();
        writer.EndStep();
        io.RemoveAllVariables();
    }
    writer.Close();
}

void readBetweenSteps(adios2::IO io) {
    auto reader = io.Open("removed.bp", Mode::Read);
    say(io.AvailableVariables(), io.AvailableAttributes(), reader.Steps(), reader.CurrentStep());
    while (reader.BeginStep() == StepStatus::OK) {
        if (reader.CurrentStep() == 1) {
            io.RemoveAllAttributes();
            io.RemoveAllVariables();
            say(io.AvailableVariables(), bool(io.InquireAttribute<size_t>("again")));
            reader.EndStep();
            continue;
        }
        // The Sync Get performs the deferred one too.
        std::vector<double> deferred;
        reader.Get("row", deferred);
        say(fetch(reader, io.InquireVariable<double>("row")));
        say(deferred);
        reader.EndStep();
        say(io.AvailableAttributes(), fetch(reader, io.InquireVariable<double>("row")));
    }
    say(io.AvailableVariables(), reader.CurrentStep());
    reader.Close();
    say(io.AvailableVariables(), io.AvailableAttributes());
}

// The reader's variables and attributes go to a writer of the same IO.
void copyThroughOneIO(const World &world, adios2::IO io) {
    auto reader = io.Open("removed.bp", Mode::Read);
    auto writer = io.Open("copy.bp", Mode::Write);
    while (reader.BeginStep() == StepStatus::OK) {
        auto row = io.InquireVariable<double>("row");
        row.SetSelection({{2 * world.rank}, {2}});
        writer.BeginStep();
        writer.Put(row, fetch(reader, row).data(), Mode::Sync);
        writer.EndStep();
        reader.EndStep();
    }
    writer.Close();
    reader.Close();
}

void forgetToClose(const World &world) {
    if (world.rank == 0) {
        adios2::ADIOS serial;
        auto io = serial.DeclareIO("out");
        auto writer = io.Open("unclosed.bp", Mode::Write);
        writer.BeginStep();
        writer.Put(io.DefineVariable<double>("row", {2}, {0}, {2}), ramp(2).data(), Mode::Sync);
        writer.EndStep();
    }
    world.barrier();
}

void writeByHabit(const World &world) {
    auto adios = world.adios();
    writeLooseShapes(world, adios.DeclareIO("loose"));
    writeAndRemove(world, adios.DeclareIO("removed"));
    world.barrier();
    copyThroughOneIO(world, adios.DeclareIO("copy"));
    adios.DeclareIO("empty").Open("empty.bp", Mode::Write).Close();
    forgetToClose(world);
}

void sayStatuses(adios2::IO io, const std::string &path) {
    auto reader = io.Open(path, Mode::Read);
    StepStatus status = StepStatus::OK;
    while ((status = reader.BeginStep()) == StepStatus::OK) {
        say(path, io.AvailableVariables(), io.AvailableAttributes());
        reader.EndStep();
    }
    say(path, int(status));
    reader.Close();
}

void readByHabit(const World &world) {
    auto adios = world.adios();
    readLooseShapes(adios.DeclareIO("loose"));
    readBetweenSteps(adios.DeclareIO("removed"));
    for (const char *path : {"copy.bp", "empty.bp", "unclosed.bp"}) {
        sayStatuses(adios.DeclareIO(path), path);
    }
}

Scenario habits("habits", writeByHabit, readByHabit);

} // namespace
