#pragma once

#include <optional>

#include "adios.h"

namespace paso::model {

// What is behind adios2::fstream: an Adios with one IO and one engine, whose variables go by name.
class Stream {
public:
    // Where the engine's settings come from: a type, or else an IO of a config file.
    struct Settings {
        std::string engineType;
        std::string configFile;
        std::string io;
    };

    // What a read covers. The variable keeps its earlier box and steps where these are absent.
    struct Part {
        size_t block = 0;
        std::optional<adios2::Box<Dims>> box = {};
        std::optional<adios2::Box<size_t>> steps = {};
    };

    // A reader opens now. A writer opens at its first write, so that parameters can be set until then.
    Stream(std::string name, Mode mode, Ranks ranks, const Settings &settings);

    IO &io() noexcept { return io_; }
    void close();

    // Ends a reader's step and begins the next. It is false if there is none.
    bool nextStep();
    void endStep();
    size_t currentStep();
    size_t steps();

    // These begin a step unless one is open.
    void write(const std::string &name, DataType type, const void *data, const Dims &shape, const Dims &start,
               const Dims &count, const adios2::vParams &operations);
    void writeAttribute(const std::string &name, const AttributeData &data, const std::string &variable,
                        const std::string &separator);

    // Returns the variable with the part selected, or null if there is none of that name and type.
    Variable *select(const std::string &name, DataType type, const Part &part);
    void read(Variable &variable, void *data);

private:
    Engine &engine();
    Engine &engineInStep();

    std::string name_;
    Mode mode_;
    Adios adios_;
    IO &io_;
    Engine *engine_ = nullptr;
    bool closed_ = false;
    bool hasStepped_ = false;
};

} // namespace paso::model
