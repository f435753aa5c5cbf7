// What ADIOS2 refuses, misreads or waits for ever on, and paso's model takes. These run on paso alone.
#include "scenario.h"

#include <cstddef>
#include <stdexcept>
#include <thread>

namespace {

using adios2::DataType;
using adios2::StepStatus;

struct Particle {
    int id;
    double mass;
};

struct Weight {
    double mass;
    double untouched;
    int id;
};

// An exception ends the run in its third step. The row's operator comes late, and the column's goes.
void writeAndGiveUp(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto layout = io.DefineStruct("particle", sizeof(Particle));
    layout.AddField("id", offsetof(Particle, id), DataType::Int32);
    layout.AddField("mass", offsetof(Particle, mass), DataType::Double);
    auto particles = io.DefineStructVariable("particles", layout, {2}, {0}, {1});
    auto row = io.DefineVariable<double>("row", {4}, {0}, {4});
    auto column = io.DefineVariable<double>("column", {4}, {0}, {4});
    column.AddOperation("bzip2");

    auto writer = io.Open("lenient.bp", Mode::Write);
    for (size_t step = 0;; step++) {
        const Particle particle = {7, 0.5};
        writer.BeginStep();
        writer.Put(particles, static_cast<const void *>(&particle), Mode::Sync);
        writer.Put(row, ramp(4, 10 * step).data(), Mode::Sync);
        writer.Put(column, ramp(4, 20 * step).data(), Mode::Sync);
        if (step == 2) {
            throw std::runtime_error("the solver diverged");
        }
        writer.EndStep();
        row.RemoveOperations();
        row.AddOperation("bzip2");
        column.RemoveOperations();
    }
}

void writeLeniently(const World &world) {
    attempt("the run", [&] { writeAndGiveUp(world); });
}

void readAnotherLayout(adios2::IO &io, adios2::Engine &reader) {
    auto layout = io.DefineStruct("weight", sizeof(Weight));
    layout.AddField("mass", offsetof(Weight, mass), DataType::Double);
    layout.AddField("id", offsetof(Weight, id), DataType::Int32);
    auto particles = io.InquireStructVariable("particles");
    particles.SetReadStructDef(layout);
    Weight weights[2] = {{-1, -2, -3}, {-4, -5, -6}};
    reader.Get(particles, static_cast<void *>(weights), Mode::Sync);
    for (const Weight &weight : weights) {
        say(weight.mass, weight.untouched, weight.id);
    }
}

void readOnThreads(adios2::IO &io, adios2::Engine &reader) {
    std::vector<double> cells(4);
    std::vector<std::thread> threads;
    for (size_t cell = 0; cell < cells.size(); cell++) {
        threads.emplace_back([&, cell] {
            const auto selection = adios2::Selection::BoundingBox({cell}, {1});
            reader.Get(io.InquireVariable<double>("row"), &cells[cell], selection, Mode::Sync);
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
    say(cells);
}

void readLeniently(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("lenient.bp", Mode::Read);
    auto kept = io.InquireVariable<double>("column");
    kept.SetSelection({{1}, {2}});
    say("steps", kept.Steps());

    StepStatus status = StepStatus::OK;
    while ((status = reader.BeginStep()) == StepStatus::OK) {
        readOnThreads(io, reader);
        say(fetch(reader, kept));
        readAnotherLayout(io, reader);
        reader.EndStep();
    }
    say("other error", status == StepStatus::OtherError);
    attempt("asking again", [&] { reader.BeginStep(); });
    reader.Close();
}

Scenario lenient("lenient", writeLeniently, readLeniently);

} // namespace
