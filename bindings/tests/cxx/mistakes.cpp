// Calls that ADIOS2 refuses. A program catches the exception and goes on, and loses nothing.
#include "scenario.h"

namespace {

void misuseDefinitions(adios2::ADIOS &adios, adios2::IO &io) {
    attempt("a second IO of one name", [&] { adios.DeclareIO("out"); });
    attempt("an unknown IO", [&] { adios.AtIO("absent"); });
    attempt("a second variable of one name", [&] { io.DefineVariable<int>("row"); });
    attempt("too few starts", [&] { io.DefineVariable<int>("bad", {2, 2}, {0}, {2, 2}); });
    attempt("an attribute of no variable", [&] { io.DefineAttribute<int>("unit", 1, "absent"); });
    io.DefineAttribute<int>("fixed", 1);
    attempt("the same attribute again", [&] { io.DefineAttribute<int>("fixed", 1); });
    attempt("a change to a fixed attribute", [&] { io.DefineAttribute<int>("fixed", 2); });

    auto constant = io.DefineVariable<int>("constant", {2}, {0}, {2}, adios2::ConstantDims);
    attempt("a new box for constant dims", [&] { constant.SetSelection({{0}, {1}}); });
    attempt("a new shape for constant dims", [&] { constant.SetShape({4}); });
    auto value = io.DefineVariable<int>("value");
    attempt("a box for a value", [&] { value.SetSelection({{0}, {1}}); });
    attempt("a shape for a value", [&] { value.SetShape({4}); });
    say(io.RemoveVariable("constant"), io.RemoveVariable("constant"), bool(io.InquireVariable<float>("row")));

    attempt("an empty IO", [] { adios2::IO().Name(); });
    attempt("an empty variable", [] { adios2::Variable<int>().Shape(); });
    attempt("an empty engine", [] { adios2::Engine().BeginStep(); });
    attempt("an empty attribute", [] { adios2::Attribute<int>().Data(); });
    attempt("an unknown operator", [&] { adios.DefineOperator("x", "nonsense"); });
}

void writeWithMistakes(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto row = io.DefineVariable<double>("row", {3 * world.size}, {3 * world.rank}, {3});
    misuseDefinitions(adios, io);

    auto writer = io.Open("mistakes.bp", Mode::Write);
    attempt("a second engine of one name", [&] { io.Open("mistakes.bp", Mode::Write); });
    for (size_t step = 0; step < 2; step++) {
        auto cells = ramp(3, 10 * step);
        writer.BeginStep();
        attempt("BeginStep in a step", [&] { writer.BeginStep(); });
        attempt("Put of no data", [&] { writer.Put(row, static_cast<const double *>(nullptr)); });
        attempt("Put of an unknown name", [&] { writer.Put<double>("absent", cells.data()); });
        attempt("Put of an empty variable", [&] { writer.Put(adios2::Variable<double>(), cells.data()); });
        attempt("Put in a wrong mode", [&] { writer.Put(row, cells.data(), Mode::Append); });
        attempt("Get from a writer", [&] { writer.Get(row, cells.data()); });
        attempt("a box of two axes", [&] { row.SetSelection({{0, 0}, {1, 1}}); });
        attempt("too little memory", [&] { row.SetMemorySelection({{0}, {2}}); });
        writer.Put(row, cells.data());
        writer.EndStep();
    }
    writer.Close();
    attempt("a second Close", [&] { writer.Close(); });
}

void misreadSteps(adios2::IO io) {
    auto reader = io.Open("mistakes.bp", Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        auto row = io.InquireVariable<double>("row");
        std::vector<double> cells(100);
        attempt("BeginStep in a step", [&] { reader.BeginStep(); });
        attempt("Put to a reader", [&] { reader.Put(row, cells.data()); });
        attempt("Get of an unknown name", [&] { reader.Get<double>("absent", cells.data()); });
        attempt("Get into no memory", [&] { reader.Get(row, static_cast<double *>(nullptr)); });
        attempt("a selection of no steps", [&] { row.SetStepSelection({0, 0}); });
        say(fetch(reader, row));
        reader.EndStep();
    }
    attempt("EndStep outside a step", [&] { reader.EndStep(); });
    reader.Close();
}

void misreadAtRandom(adios2::IO io) {
    auto reader = io.Open("mistakes.bp", Mode::ReadRandomAccess);
    auto row = io.InquireVariable<double>("row");
    attempt("BeginStep at random", [&] { reader.BeginStep(); });
    attempt("a step past the end", [&] {
        row.SetStepSelection({1, 2});
        fetch(reader, row);
    });
    row.SetStepSelection({1, 1});
    say(fetch(reader, row));
    attempt("a block past the end", [&] {
        row.SetBlockSelection(9);
        fetch(reader, row);
    });
    row.SetBlockSelection(0);
    say(fetch(reader, row));
    reader.Close();
}

void readWithMistakes(const World &world) {
    auto adios = world.adios();
    misreadSteps(adios.DeclareIO("steps"));
    misreadAtRandom(adios.DeclareIO("random"));

    // On several ranks ADIOS2 throws these on the first alone.
    adios2::ADIOS serial;
    auto io = serial.DeclareIO("in");
    attempt("an absent dataset", [&] { io.Open("absent.bp", Mode::ReadRandomAccess); });
    io.SetEngine("Nonsense");
    attempt("an unknown engine", [&] { io.Open("mistakes.bp", Mode::Read); });
}

Scenario mistakes("mistakes", writeWithMistakes, readWithMistakes);

} // namespace
