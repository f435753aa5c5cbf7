// What ToString and operator<< make of handles, selections and enumerations.
#include "scenario.h"

namespace {

template <class Enum>
void sayNamesUpTo(Enum last) {
    for (int value = 0; value <= int(last); value++) {
        say(Enum(value));
    }
}

void sayEnumerations() {
    sayNamesUpTo(adios2::DataType::Struct);
    sayNamesUpTo(adios2::IOMode::Collective);
    sayNamesUpTo(adios2::MemorySpace::Host);
    sayNamesUpTo(adios2::ReadMode::Blocking);
    sayNamesUpTo(adios2::ReadMultiplexPattern::OpenAllSteps);
    sayNamesUpTo(adios2::SelectionType::WriteBlock);
    sayNamesUpTo(adios2::ShapeID::LocalArray);
    sayNamesUpTo(adios2::StepMode::Read);
    sayNamesUpTo(adios2::StepStatus::OtherError);
    sayNamesUpTo(adios2::StreamOpenMode::NoWait);
    sayNamesUpTo(adios2::TimeUnit::Hours);
    // ADIOS2 has no name for ReadRandomAccess.
    sayNamesUpTo(Mode::Append);
    say(Mode::Sync, Mode::Deferred);
    for (int value = 0; value <= int(adios2::DataType::Struct); value++) {
        const auto type = adios2::DataType(value);
        say(adios2::GetDataTypeSize(type), adios2::TypeElementSize(type), adios2::TypeHasMinMax(type));
    }
}

void saySelections() {
    auto box = adios2::Selection::BoundingBox({1, 2}, {3, 4});
    auto full = box.WithBlock(5).WithSteps(6, 7).WithMemory({0, 1}, {8, 9}).WithAccuracy(0.5, adios2::L2_norm, true);
    say(box.ToString(), full.ToString());
    say(full.ClearBlock().ClearMemory().ToString());
    full.Clear();
    say(full.ToString(), adios2::Selection::Block(2).ToString());
    attempt("a start and count that differ", [&] { box.SetBoundingBox({1}, {2, 3}); });
}

void sayEverything(const World &world) {
    sayEnumerations();
    saySelections();
    say(adios2::ToString(Dims()), adios2::ToString(adios2::Box<Dims>({1, 2}, {3, 4})));

    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto writer = io.Open("printing.bp", Mode::Write);
    say(io, writer, io.DefineVariable<long long>("v"), io.DefineAttribute<float>("a", 1));
    writer.Close();
}

Scenario printing("printing", sayEverything, nothing);

} // namespace
