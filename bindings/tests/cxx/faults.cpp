// What ADIOS2 crashes on, misreads or has and paso lacks. These run on paso alone, and print the messages.
#include "scenario.h"

#include <fstream>
#include <stdexcept>

namespace {

void report(const std::string &what, const std::function<void()> &call) {
    try {
        call();
        say(what + ": no exception");
    } catch (const std::exception &error) {
        say(what + ": exception:", error.what());
    }
}

void useStaleHandles(const World &world) {
    const auto cells = ramp(3);
    adios2::IO io;
    adios2::Variable<double> kept;
    adios2::Engine unclosed;
    {
        auto adios = world.adios();
        io = adios.DeclareIO("out");
        kept = io.DefineVariable<double>("kept", {3}, {0}, {3});
        auto removed = io.DefineVariable<double>("removed", {3}, {0}, {3});
        auto attribute = io.DefineAttribute<int>("attribute", 1);
        io.RemoveVariable("removed");
        io.RemoveAttribute("attribute");
        report("a removed attribute", [&] { attribute.Data(); });

        auto writer = io.Open("stale.bp", Mode::Write);
        auto copy = writer;
        writer.BeginStep();
        report("a removed variable", [&] { writer.Put(removed, cells.data()); });
        auto span = writer.Put(kept, true, 1.0);
        writer.EndStep();
        report("a span after its step", [&] { span.at(0) = 2; });
        writer.Close();
        report("a closed engine", [&] { copy.BeginStep(); });

        auto other = adios.DeclareIO("other");
        auto orphan = other.DefineVariable<int>("orphan");
        adios.RemoveIO("other");
        report("a removed IO", [&] { other.DefineVariable<int>("x"); });
        report("a variable of a removed IO", [&] { orphan.Name(); });
        unclosed = io.Open("unclosed.bp", Mode::Write);
    }
    report("an IO after its ADIOS", [&] { io.Open("late.bp", Mode::Write); });
    report("a variable after its ADIOS", [&] { kept.Shape(); });
    report("an engine after its ADIOS", [&] { unclosed.Put(kept, cells.data()); });
}

void passNullPointers(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto value = io.DefineVariable<double>("value");
    auto untyped = io.DefineVariable(adios2::DataType::Double, "untyped", {3}, {0}, {3});
    report("an attribute", [&] { io.DefineAttribute<int>("a", static_cast<const int *>(nullptr), 2); });
    report("an attribute of strings",
           [&] { io.DefineAttribute<std::string>("s", static_cast<const std::string *>(nullptr), 2); });
    auto writer = io.Open("null.bp", Mode::Write);
    writer.BeginStep();
    report("Put of a value", [&] { writer.Put(value, static_cast<const double *>(nullptr)); });
    report("Put without a type", [&] { writer.Put(untyped, static_cast<const void *>(nullptr)); });
    writer.Put(value, 1.0);
    writer.EndStep();
    writer.Close();

    auto in = adios.DeclareIO("in");
    auto reader = in.Open("null.bp", Mode::ReadRandomAccess);
    report("Get of a value", [&] { reader.Get<double>("value", static_cast<double *>(nullptr), Mode::Sync); });
    reader.Close();
}

void openEngine(const World &world, const std::string &type) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    io.SetEngine(type);
    io.Open("missing", Mode::Write);
}

void putThroughOperator(const World &world, const std::string &type) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto row = io.DefineVariable<double>("row", {3}, {0}, {3});
    row.AddOperation(type, {{"accuracy", "0.1"}});
    auto writer = io.Open("missing.bp", Mode::Write);
    writer.Put(row, ramp(3).data(), Mode::Sync);
    writer.Close();
}

void askForMissingFeatures(const World &world) {
    for (const char *engine : {"HDF5", "DataMan", "SSC"}) {
        report(engine, [&] { openEngine(world, engine); });
    }
    for (const char *type : {"sz", "mgard"}) {
        report(type, [&] { putThroughOperator(world, type); });
    }
}

// The test damages the middle of the data, which is in the second step.
void writeToDamage(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto pressure = io.DefineVariable<double>("pressure", {10000}, {0}, {10000});
    auto writer = io.Open("damaged.bp", Mode::Write);
    for (size_t step = 0; step < 3; step++) {
        writer.BeginStep();
        writer.Put(pressure, ramp(10000).data(), Mode::Sync);
        writer.EndStep();
    }
    writer.Close();
}

void readDamaged(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("damaged.bp", Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        std::vector<double> cells;
        report("step " + std::to_string(reader.CurrentStep()), [&] {
            reader.Get("pressure", cells);
            reader.EndStep();
        });
    }
    reader.Close();
}

// The test serves what writeToDamage wrote, and puts its URL in a file.
void readFromURL(const World &world) {
    std::string url;
    std::ifstream("url") >> url;
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open(url, Mode::Read);
    say(adios2::ToString(reader));
    report("a second Open", [&] { io.Open(url, Mode::Read); });
    report("Flush", [&] { reader.Flush(); });
    while (reader.BeginStep(adios2::StepMode::Read, 0.0F) == adios2::StepStatus::OK) {
        std::vector<double> cells;
        reader.Get("pressure", cells);
        reader.EndStep();
        say("step", reader.CurrentStep(), "was read");
    }
    reader.Close();
    report("Append", [&] { io.Open(url, Mode::Append); });
}

Scenario stale("stale", useStaleHandles, nothing);
Scenario nullPointers("null-pointers", passNullPointers, nothing);
Scenario missing("missing", askForMissingFeatures, nothing);
Scenario damaged("damaged", writeToDamage, readDamaged);
Scenario fromURL("url", writeToDamage, readFromURL);

} // namespace
