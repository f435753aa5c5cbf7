// Ranks that do not all do the same, where ADIOS2 lets them.
#include "scenario.h"

namespace {

using adios2::StepStatus;

// The extension is one that means another format to paso's Go API.
const char *const path = "uneven.nc";
const size_t steps = 3;

void writeStep(const World &world, adios2::IO &io, adios2::Engine &writer) {
    const size_t rank = world.rank;
    const auto cells = ramp(4, 100 * writer.CurrentStep() + 10 * rank);
    const auto put = [&](const char *name, size_t shape, size_t start, size_t count) {
        auto variable = io.InquireVariable<double>(name);
        if (!variable) {
            variable = io.DefineVariable<double>(name, {shape});
        }
        variable.SetShape({shape});
        variable.SetSelection({{start}, {count}});
        writer.Put(variable, cells.data());
        return variable;
    };
    const size_t onlyOnFirst = rank == 0 ? 3 : 0;
    put("idle", onlyOnFirst, 0, onlyOnFirst);
    put("so far", 2 * rank + 2, 2 * rank, 2);
    put("past", 2 * world.size, 2 * rank, 3);
    put("shaped late", 1, 2 * rank, 2).SetShape({2 * world.size});
}

// Nothing closes the writer.
void writeUnevenly(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    io.SetEngine("File");
    auto writer = io.Open(path, Mode::Write);
    for (size_t step = 0; step < steps; step++) {
        writer.BeginStep();
        writeStep(world, io, writer);
        writer.EndStep();
    }
}

void sayStep(adios2::IO &io, adios2::Engine &reader) {
    for (const char *name : {"idle", "so far", "past", "shaped late"}) {
        auto variable = io.InquireVariable<double>(name);
        say(reader.CurrentStep(), name, variable.Shape(), fetch(reader, variable));
        for (const auto &block : reader.BlocksInfo(variable, reader.CurrentStep())) {
            if (block.Count[0] > 0) {
                variable.SetBlockSelection(block.BlockID);
                say("block", block.Start, fetch(reader, variable));
            }
        }
    }
}

// The last rank takes the steps and closes while the others wait elsewhere.
void readOnOneRank(const World &world, adios2::IO io) {
    auto reader = io.Open(path, Mode::Read);
    if (world.rank == world.size - 1) {
        for (size_t step = 0; step < steps; step++) {
            reader.BeginStep();
            sayStep(io, reader);
            reader.EndStep();
        }
        reader.Close();
    }
    world.barrier();
    if (reader) {
        reader.Close();
    }
}

// The last rank is a step ahead at first, and all meet at the end.
void readStaggered(const World &world, adios2::IO io) {
    auto reader = io.Open(path, Mode::Read);
    if (world.rank == world.size - 1) {
        reader.BeginStep();
        reader.EndStep();
    }
    world.barrier();
    StepStatus status = StepStatus::OK;
    while ((status = reader.BeginStep()) == StepStatus::OK) {
        say(bool(io.InquireVariable<double>("absent")), bool(io.InquireVariable<float>("absent")));
        sayStep(io, reader);
        reader.EndStep();
    }
    say("finished", status == StepStatus::EndOfStream);
    reader.Close();
}

void readUnevenly(const World &world) {
    auto adios = world.adios();
    readOnOneRank(world, adios.DeclareIO("one"));
    readStaggered(world, adios.DeclareIO("staggered"));
}

// The reader passes from the steps that it found at Open to later ones.
void readWhileWritten(const World &world) {
    auto adios = world.adios();
    auto out = adios.DeclareIO("out");
    auto in = adios.DeclareIO("in");
    auto writer = out.Open("growing.bp", Mode::Write);
    const auto addSteps = [&](const char *name) {
        auto variable = out.DefineVariable<double>(name);
        for (double value : {1.0, 2.0}) {
            writer.BeginStep();
            writer.Put(variable, value);
            writer.EndStep();
        }
        world.barrier();
    };
    addSteps("early");
    auto reader = in.Open("growing.bp", Mode::Read);
    addSteps("late");
    writer.Close();
    world.barrier();
    while (reader.BeginStep(adios2::StepMode::Read, 0) == StepStatus::OK) {
        auto late = in.InquireVariable<double>("late");
        say(reader.CurrentStep(), bool(late), fetch(reader, late ? late : in.InquireVariable<double>("early")));
        reader.EndStep();
    }
    reader.Close();
}

Scenario uneven("uneven", writeUnevenly, readUnevenly);
Scenario growing("growing", readWhileWritten, nothing);

} // namespace
