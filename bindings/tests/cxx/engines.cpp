// The engines besides BP5, communicators, and adios2::fstream.
#include "scenario.h"

#include <fstream>

namespace {

void useInline(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("both");
    io.SetEngine("Inline");
    auto row = io.DefineVariable<double>("row", {3 * world.size}, {3 * world.rank}, {3});
    auto time = io.DefineVariable<double>("time");
    auto writer = io.Open("writer", Mode::Write);
    auto reader = io.Open("reader", Mode::Read);
    say(writer.Type(), reader.Type());
    for (size_t step = 0; step < 2; step++) {
        const auto cells = ramp(3, 10 * step);
        writer.BeginStep();
        writer.Put(row, cells.data());
        writer.Put(time, double(step));
        writer.EndStep();

        say(reader.BeginStep());
        double now = -1;
        reader.Get(time, now, Mode::Sync);
        auto blocks = reader.BlocksInfo(row, reader.CurrentStep());
        row.SetBlockSelection(0);
        reader.Get(row, blocks.at(0));
        reader.PerformGets();
        double *direct = nullptr;
        reader.Get(row, &direct);
        say(reader.CurrentStep(), now, blocks.size(), blocks[0].Count, blocks[0].Data() == cells.data(), direct[2]);
        reader.EndStep();
    }
    writer.Close();
    reader.Close();
}

void useNull(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    io.SetEngine("Null");
    auto row = io.DefineVariable<double>("row", {3}, {0}, {3});
    auto writer = io.Open("null.bp", Mode::Write);
    say(writer.BeginStep());
    writer.Put(row, ramp(3).data(), Mode::Sync);
    writer.EndStep();
    writer.Close();
    say("a file exists", std::ifstream("null.bp").is_open());

    auto reader = io.Open("null.bp", Mode::Read);
    say(reader.BeginStep());
    reader.Close();
}

adios2::IO declareStream(adios2::ADIOS &adios) {
    auto io = adios.DeclareIO("stream");
    io.SetEngine("SST");
    io.SetParameters({{"DataTransport", "WAN"}, {"NetworkInterface", "lo"}, {"OpenTimeoutSecs", "100"}});
    return io;
}

void writeStream(const World &world) {
    auto adios = world.adios();
    auto io = declareStream(adios);
    auto grid = io.DefineVariable<double>("grid", {2 * world.size, 3}, {2 * world.rank, 0}, {2, 3});
    auto local = io.DefineVariable<int>("local", {}, {}, {2 + world.rank});
    auto label = io.DefineVariable<std::string>("label");
    io.DefineAttribute<std::string>("unit", "K", "grid");
    auto writer = io.Open("stream", Mode::Write);
    say(writer.Type());
    for (size_t step = 0; step < 3; step++) {
        const auto cells = ramp(6, 100 * step + 6 * world.rank);
        const auto numbers = ramp<int>(2 + world.rank, step);
        writer.BeginStep();
        writer.Put(grid, cells.data());
        writer.Put(local, numbers.data());
        writer.Put(label, "step " + std::to_string(step));
        writer.EndStep();
    }
    writer.Close();
}

void readStream(const World &world) {
    auto adios = world.adios();
    auto io = declareStream(adios);
    auto reader = io.Open("stream", Mode::Read);
    say(reader.Type());
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        auto grid = io.InquireVariable<double>("grid");
        auto local = io.InquireVariable<int>("local");
        std::vector<double> column;
        std::vector<int> numbers;
        std::string label;
        grid.SetSelection({{0, world.rank}, {grid.Shape()[0], 1}});
        local.SetBlockSelection(reader.BlocksInfo(local, reader.CurrentStep()).size() - 1);
        reader.Get(grid, column);
        reader.Get(local, numbers);
        reader.Get("label", label);
        say(reader.CurrentStep(), grid.Shape(), io.AvailableAttributes());
        reader.EndStep();
        say(column, numbers, label);
    }
    reader.Close();
}

void writeOneStep(adios2::IO &io, adios2::Engine writer, size_t place, size_t places) {
    auto row = io.DefineVariable<double>("row", {places}, {place}, {1});
    writer.BeginStep();
    writer.Put(row, ramp(1, 40 + place).data(), Mode::Sync);
    writer.EndStep();
    writer.Close();
}

// Each rank has a file of its own, and then all share one, in the reverse order of ranks.
void writeOnSubsets(const World &world) {
    auto adios = world.adios();
    auto own = adios.DeclareIO("own");
    writeOneStep(own, own.Open("own" + std::to_string(world.rank) + ".bp", Mode::Write, MPI_COMM_SELF), 0, 1);

    const size_t place = world.size - 1 - world.rank;
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, int(place), &reversed);
    adios2::ADIOS other(reversed);
    // The library has a copy of its own.
    MPI_Comm_free(&reversed);
    auto shared = other.DeclareIO("shared");
    writeOneStep(shared, shared.Open("reversed.bp", Mode::Write), place, world.size);
}

void readOnSubsets(const World &world) {
    adios2::ADIOS alone(MPI_COMM_SELF);
    sayEachStep(alone.DeclareIO("own"), "own" + std::to_string(world.size - 1 - world.rank) + ".bp", "row");
    if (world.rank == 1) {
        adios2::ADIOS serial;
        sayEachStep(serial.DeclareIO("shared"), "reversed.bp", "row");
    }
}

void openFstream(adios2::fstream &stream, const World &world, adios2::fstream::openmode mode) {
    if (world.hasMPI) {
        stream.open("fstream.bp", mode, MPI_COMM_WORLD);
    } else {
        stream.open("fstream.bp", mode);
    }
}

void writeFstream(const World &world) {
    size_t step = 0;
    for (auto mode : {adios2::fstream::out, adios2::fstream::app}) {
        adios2::fstream stream;
        say(bool(stream));
        openFstream(stream, world, mode);
        stream.write_attribute<std::string>("title", "a run");
        for (const size_t end = step + 2; step < end; step++) {
            stream.write("row", ramp(3, 10 * step).data(), {3 * world.size}, {3 * world.rank}, {3});
            stream.write_attribute("bounds", ramp(2).data(), 2, "row");
            stream.write("each", int(world.rank), adios2::LocalValue);
            stream.write<std::string>("label", "step " + std::to_string(step));
            stream.write("time", 0.5 * double(step), adios2::GlobalValue, adios2::end_step);
        }
        stream.close();
    }
}

void readFstream(const World &world) {
    adios2::fstream stream;
    openFstream(stream, world, adios2::fstream::in);
    for (adios2::fstep step; adios2::getstep(stream, step);) {
        say(step.current_step(), step.read<double>("row"), step.read<double>("row", Dims{1}, Dims{2}));
        say(step.read<double>("time"), step.read<int>("each"), step.read<std::string>("label"));
        say(step.read_attribute<std::string>("title"), step.read_attribute<double>("row/bounds"));
        say(step.read<double>("absent"), step.read_attribute<int>("absent"));
    }
    stream.close();

    adios2::fstream archive;
    openFstream(archive, world, adios2::fstream::in_random_access);
    say(archive.steps(), archive.read<double>("row", Dims{0}, Dims{1}, 1, 3));
    archive.close();
}

void sayBlockStarts(const World &world) {
    auto adios = world.adios();
    auto out = adios.DeclareIO("out");
    out.SetEngine("FileStream");
    auto row = out.DefineVariable<double>("row", {3 * world.size + 2}, {3 * world.rank + 2}, {3});
    auto writer = out.Open("starts.bp", Mode::Write);
    writer.BeginStep();
    writer.Put(row, ramp(3).data(), Mode::Sync);
    writer.EndStep();
    writer.Close();

    auto in = adios.DeclareIO("in");
    in.SetEngine("FileStream");
    auto reader = in.Open("starts.bp", Mode::Read);
    reader.BeginStep();
    row = in.InquireVariable<double>("row");
    row.SetBlockSelection(world.rank);
    const auto cells = fetch(reader, row);
    say(cells, row.Start(), row.Count());
    reader.EndStep();
    reader.Close();
}

Scenario fileStream("file-stream", sayBlockStarts, nothing);
Scenario inlined("inline", useInline, nothing);
Scenario null("null", useNull, nothing);
Scenario stream("stream", writeStream, readStream);
Scenario subsets("subsets", writeOnSubsets, readOnSubsets);
Scenario fstream("fstream", writeFstream, readFstream);

} // namespace
