// A browser's questions about many variables, in the orders for which paso asks ahead and keeps answers.
#include "scenario.h"

namespace {

const char *const path = "inquiries.bp";
const size_t variables = 64;
const size_t steps = 5;

std::string nameOf(size_t number) {
    return "v" + std::to_string(100 + number);
}

// Some of the last ones miss a step, so a walk through them is shorter than the one before.
bool isWritten(size_t number, size_t step) {
    return number < 54 || number % 3 != 0 || step != number % steps;
}

void writeMany(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    for (size_t number = 0; number < variables; number++) {
        io.DefineVariable<double>(nameOf(number), {1, 2});
    }
    auto writer = io.Open(path, Mode::Write);
    for (size_t step = 0; step < steps; step++) {
        writer.BeginStep();
        for (size_t number = 0; number < variables; number++) {
            auto variable = io.InquireVariable<double>(nameOf(number));
            const size_t blocks = isWritten(number, step) ? 1 + (number + step) % 7 : 0;
            variable.SetShape({blocks * world.size, 2});
            for (size_t block = 0; block < blocks; block++) {
                variable.SetSelection({{blocks * world.rank + block, 0}, {1, 2}});
                const auto cells = ramp(2, 1000 * number + 100 * (step % 3) + 10 * (block * 3 % 5) + world.rank);
                writer.Put(variable, cells.data(), Mode::Sync);
            }
        }
        writer.EndStep();
    }
    writer.Close();
}

void sayBlocks(size_t step, const std::vector<adios2::Variable<double>::Info> &blocks) {
    for (const auto &block : blocks) {
        say(step, block.BlockID, block.Start, block.Count, block.Min, block.Max);
    }
}

void browseAtRandom(adios2::IO io) {
    auto reader = io.Open(path, Mode::ReadRandomAccess);
    say(io.AvailableVariables());
    for (size_t number = 0; number < variables; number++) {
        auto variable = io.InquireVariable<double>(nameOf(number));
        say(variable.Name(), variable.Steps(), variable.Min(), variable.Max());
        for (size_t step = 0; step < variable.Steps(); step++) {
            say(step, variable.Shape(step));
            sayBlocks(step, reader.BlocksInfo(variable, step));
            if (variable.Steps() == steps) {
                say(variable.Min(step), variable.Max(step));
            }
        }
        if (number == 58) {
            say("going back", variable.Shape(1), variable.Min(1));
        }
        say(variable.Min(), variable.Max());
        for (const auto &step : reader.AllStepsBlocksInfo(variable)) {
            sayBlocks(step.first, step.second);
        }
    }
    reader.Close();
}

void browseStepByStep(adios2::IO io) {
    auto reader = io.Open(path, Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        auto first = io.InquireVariable<double>(nameOf(0));
        say(first.Min(), first.Max());
        say(io.AvailableVariables());
        reader.EndStep();
    }
    reader.Close();
}

void browse(const World &world) {
    auto adios = world.adios();
    browseAtRandom(adios.DeclareIO("at random"));
    browseStepByStep(adios.DeclareIO("step by step"));
}

const Scenario inquiries("inquiries", writeMany, browse);

} // namespace
