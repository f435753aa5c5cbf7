// When data moves and what makes a step: deferred calls, spans, appending, and programs without steps.
#include "scenario.h"

#include <algorithm>

namespace {

adios2::Variable<double> defineRow(adios2::IO &io, const World &world, const std::string &name, size_t count = 3) {
    return io.DefineVariable<double>(name, {count * world.size}, {count * world.rank}, {count});
}

// Large enough that neither library copies it at a deferred Put.
const size_t largeCount = 600000;

void writeDeferred(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto sync = defineRow(io, world, "sync");
    auto performed = defineRow(io, world, "performed");
    auto flushed = defineRow(io, world, "flushed");
    auto reused = defineRow(io, world, "reused");
    auto late = defineRow(io, world, "late", largeCount);
    auto writer = io.Open("deferred.bp", Mode::Write);
    for (size_t step = 0; step < 2; step++) {
        writer.BeginStep();
        auto cells = ramp(3, 10 * step);
        writer.Put(sync, cells.data(), Mode::Sync);
        cells[0] = -1;
        writer.Put(performed, cells.data());
        writer.PerformPuts();
        cells[1] = -2;
        writer.Put(flushed, cells.data());
        writer.PerformDataWrite();
        cells[2] = -3;
        // ADIOS2 copies a small block at once, and programs have come to count on it.
        writer.Put(reused, cells.data());
        cells[0] = -4;

        auto large = ramp(largeCount);
        writer.Put(late, large.data());
        large[1] = -5;
        writer.EndStep();
    }
    writer.Close();
}

void readDeferred(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("deferred.bp", Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        std::map<std::string, std::vector<double>> rows;
        for (const char *name : {"sync", "performed", "flushed", "reused"}) {
            reader.Get(name, rows[name]);
        }
        reader.PerformGets();
        say(rows);

        // Each deferred Get keeps the selection that it was called with.
        auto late = io.InquireVariable<double>("late");
        std::vector<double> head;
        std::vector<double> tail;
        late.SetSelection({{0}, {3}});
        reader.Get(late, head);
        late.SetSelection({{largeCount - 2}, {2}});
        reader.Get(late, tail);
        reader.EndStep();
        say(head, tail);
    }
    reader.Close();
}

// The program fills large blocks only after it has put other blocks of their variables.
void writeFollowers(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto writer = io.Open("followers.bp", Mode::Write);
    auto large = ramp(largeCount);
    auto small = ramp(4, 10);
    const auto putLarge = [&](const char *name) {
        auto variable = io.DefineVariable<double>(name, {}, {}, {largeCount});
        writer.Put(variable, large.data());
        variable.SetSelection({{}, {2}});
        return variable;
    };
    writer.BeginStep();
    writer.Put(putLarge("small"), small.data());
    writer.Put(putLarge("span"), true, 7.5);

    auto ghosts = putLarge("ghosts");
    writer.Put(ghosts, small.data(), Mode::Sync);
    ghosts.SetSelection({{0}, {2}});
    ghosts.SetMemorySelection({{1}, {4}});
    writer.Put(ghosts, small.data());

    large[1] = -5;
    small[1] = -6;
    writer.EndStep();
    writer.Close();
}

void readFollowers(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("followers.bp", Mode::ReadRandomAccess);
    for (const char *name : {"small", "span", "ghosts"}) {
        auto variable = io.InquireVariable<double>(name);
        for (const auto &block : reader.BlocksInfo(variable, 0)) {
            variable.SetBlockSelection(block.BlockID);
            const auto cells = fetch(reader, variable);
            say(name, cells.size(), cells[0], cells[1], cells.back());
        }
    }
    reader.Close();
}

void writeSpans(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto filled = defineRow(io, world, "filled");
    auto indexed = defineRow(io, world, "indexed");
    auto large = defineRow(io, world, "large", largeCount);
    auto writer = io.Open("spans.bp", Mode::Write);
    for (size_t step = 0; step < 2; step++) {
        writer.BeginStep();
        auto first = writer.Put(filled, true, 7.5);
        auto second = writer.Put(indexed);
        auto third = writer.Put(large);
        std::fill(third.data(), third.data() + third.size(), double(step));
        for (double &cell : second) {
            cell = double(world.rank);
        }
        second[1] = -double(step);
        first.at(2) = 9;
        say(first.size(), first[0], third.size());
        attempt("at past the end", [&] { first.at(4); });
        writer.EndStep();
    }
    writer.Close();
}

void readSpans(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    sayEachStep(adios.DeclareIO("filled"), "spans.bp", "filled");
    sayEachStep(adios.DeclareIO("indexed"), "spans.bp", "indexed");
    auto reader = io.Open("spans.bp", Mode::ReadRandomAccess);
    say(io.InquireVariable<double>("filled").MinMax(), io.InquireVariable<double>("large").MinMax());
    reader.Close();
}

void writeSteps(adios2::IO &io, const std::string &path, Mode mode, size_t first, size_t count) {
    auto writer = io.Open(path, mode);
    for (size_t step = first; step < first + count; step++) {
        writer.BeginStep();
        say(path, "step", writer.CurrentStep());
        writer.Put<double>("row", ramp(3, 10 * step).data(), Mode::Sync);
        writer.EndStep();
    }
    writer.Close();
}

// One IO and its variable serve every engine.
void writeAppended(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    defineRow(io, world, "row");
    io.DefineAttribute<std::string>("unit", "K", "row");
    writeSteps(io, "appended.bp", Mode::Write, 0, 2);
    writeSteps(io, "appended.bp", Mode::Append, 2, 2);
    writeSteps(io, "fresh.bp", Mode::Append, 0, 1);
    writeSteps(io, "replaced.bp", Mode::Write, 0, 3);
    writeSteps(io, "replaced.bp", Mode::Write, 5, 1);
    writeSteps(io, "restarted.bp", Mode::Write, 0, 4);
    io.SetParameter("AppendAfterSteps", "2");
    writeSteps(io, "restarted.bp", Mode::Append, 7, 1);
}

void readAppended(const World &world) {
    auto adios = world.adios();
    for (const char *path : {"appended.bp", "fresh.bp", "replaced.bp", "restarted.bp"}) {
        auto io = adios.DeclareIO(path);
        sayEachStep(io, path, "row");
        say(io.AvailableAttributes());
    }
    auto some = adios.DeclareIO("some");
    some.SetParameter("SelectSteps", "1 3");
    sayEachStep(some, "appended.bp", "row");
}

// Programs from the time of BP4: they name it, set its parameters, and may have no steps.
void writeOldStyle(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto row = defineRow(io, world, "row");
    const auto cells = ramp(3, 3 * world.rank);

    auto stepless = io.Open("stepless.bp", Mode::Write);
    stepless.Put(row, cells.data());
    stepless.Close();

    auto unended = io.Open("unended.bp", Mode::Write);
    unended.BeginStep();
    unended.Put(row, cells.data());
    unended.Close();

    auto sparse = io.Open("sparse.bp", Mode::Write);
    for (size_t step = 0; step < 3; step++) {
        sparse.BeginStep();
        if (step == 1) {
            sparse.Put(row, cells.data());
        }
        sparse.EndStep();
    }
    sparse.Close();

    auto old = adios.DeclareIO("old");
    old.SetEngine("BP4");
    old.SetParameters("InitialBufferSize=1Mb, Profile=Off, SubStreams=1");
    old.AddTransport("File", {{"Library", "POSIX"}});
    defineRow(old, world, "row");
    writeSteps(old, "bp4.bp", Mode::Write, 0, 2);
}

void readOldStyle(const World &world) {
    auto adios = world.adios();
    for (const char *path : {"stepless.bp", "unended.bp", "sparse.bp", "bp4.bp"}) {
        sayEachStep(adios.DeclareIO(path), path, "row");
    }
}

// A reader in the same program follows the writer.
void follow(const World &world) {
    auto adios = world.adios();
    auto out = adios.DeclareIO("out");
    auto in = adios.DeclareIO("in");
    auto row = defineRow(out, world, "row");
    auto writer = out.Open("followed.bp", Mode::Write);
    adios2::Engine reader;
    for (size_t step = 0; step < 2; step++) {
        writer.BeginStep();
        writer.Put(row, ramp(3, step).data(), Mode::Sync);
        writer.EndStep();
        world.barrier();
        if (!reader) {
            reader = in.Open("followed.bp", Mode::Read);
        }
        say(reader.BeginStep(adios2::StepMode::Read, 10));
        say(fetch(reader, in.InquireVariable<double>("row")));
        reader.EndStep();
        say(reader.BeginStep(adios2::StepMode::Read, 0));
    }
    writer.Close();
    world.barrier();
    say(reader.BeginStep(adios2::StepMode::Read, 10));
    reader.Close();
    say(bool(reader), bool(writer));
}

Scenario deferred("deferred", writeDeferred, readDeferred);
Scenario followers("followers", writeFollowers, readFollowers);
Scenario spans("spans", writeSpans, readSpans);
Scenario appended("appended", writeAppended, readAppended);
Scenario oldStyle("old-style", writeOldStyle, readOldStyle);
Scenario followed("followed", follow, nothing);

} // namespace
