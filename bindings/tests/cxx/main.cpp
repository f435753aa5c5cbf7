// Usage: PROGRAM SCENARIO write|read
#include "scenario.h"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <stdexcept>

namespace {

World world = {0, 1, false};
std::string heldLines;

std::map<std::string, Role> &roles() {
    static std::map<std::string, Role> known;
    return known;
}

void printHeldLines() {
    if (world.rank != 0) {
        MPI_Send(heldLines.data(), int(heldLines.size()), MPI_CHAR, 0, 0, MPI_COMM_WORLD);
        return;
    }
    for (int rank = 1; rank < int(world.size); rank++) {
        MPI_Status status;
        int length;
        MPI_Probe(rank, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_CHAR, &length);
        std::string lines(length, ' ');
        MPI_Recv(&lines[0], length, MPI_CHAR, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        std::cout << "rank " << rank << "\n" << lines;
    }
}

// Plain MPI_Init, as most programs have it, allows MPI on this thread alone.
void startMPI() {
    int rank;
    int size;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    world = {size_t(rank), size_t(size), true};
}

} // namespace

Scenario::Scenario(const std::string &name, Role write, Role read) {
    roles()[name + " write"] = write;
    roles()[name + " read"] = read;
}

adios2::ADIOS World::adios(const std::string &config) const {
    if (config.empty()) {
        return hasMPI ? adios2::ADIOS(MPI_COMM_WORLD) : adios2::ADIOS();
    }
    return hasMPI ? adios2::ADIOS(config, MPI_COMM_WORLD) : adios2::ADIOS(config);
}

void World::barrier() const {
    if (hasMPI) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

void World::writeFile(const std::string &name, const std::string &text) const {
    if (rank == 0) {
        std::ofstream(name) << text;
    }
    barrier();
}

void printLine(const std::string &line) {
    if (world.rank == 0) {
        std::cout << line << std::endl;
    } else {
        heldLines += line + "\n";
    }
}

void attempt(const std::string &what, const std::function<void()> &call) {
    try {
        call();
        say(what, "succeeds");
    } catch (const std::invalid_argument &) {
        say(what, "throws invalid_argument");
    } catch (const std::out_of_range &) {
        say(what, "throws out_of_range");
    } catch (const std::logic_error &) {
        say(what, "throws logic_error");
    } catch (const std::ios_base::failure &) {
        say(what, "throws ios_base::failure");
    } catch (const std::runtime_error &) {
        say(what, "throws runtime_error");
    }
}

void sayEachStep(adios2::IO io, const std::string &path, const std::string &name) {
    adios2::Engine reader = io.Open(path, Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        auto variable = io.InquireVariable<double>(name);
        if (variable) {
            variable.SetSelection({Dims(variable.Shape().size(), 0), variable.Shape()});
            say(path, reader.CurrentStep(), name, variable.Shape(), fetch(reader, variable));
        } else {
            say(path, reader.CurrentStep(), "has no", name);
        }
        reader.EndStep();
    }
    reader.Close();
}

int main(int argc, char **argv) {
    auto role = argc == 3 ? roles().find(std::string(argv[1]) + " " + argv[2]) : roles().end();
    if (role == roles().end()) {
        std::cerr << "usage: " << argv[0] << " SCENARIO write|read\n";
        return 2;
    }
    if (std::getenv("PMI_RANK") != nullptr) {
        startMPI();
    }
    role->second(world);
    if (world.hasMPI) {
        printHeldLines();
        MPI_Finalize();
    }
}
