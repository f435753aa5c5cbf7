#pragma once

#include "adios2/cxx/Forward.h"

namespace adios2 {

// A file or stream that is written and read by name, with no IO, Variable or Engine. Every call completes at once.
class fstream {
public:
    enum openmode { out, in, in_random_access, app };

    // Opening and closing. The settings are either an engine type, or the section of a config file for that IO.

    fstream() = default;
    fstream(const std::string &name, openmode mode, std::string engineType = "BPFile");
    fstream(const std::string &name, openmode mode, const std::string &configFile, std::string io);
    void open(const std::string &name, openmode mode, std::string engineType = "BPFile");
    void open(const std::string &name, openmode mode, std::string configFile, std::string io);
#if ADIOS2_USE_MPI
    fstream(const std::string &name, openmode mode, MPI_Comm comm, std::string engineType = "BPFile");
    fstream(const std::string &name, openmode mode, MPI_Comm comm, const std::string &configFile, std::string io);
    void open(const std::string &name, openmode mode, MPI_Comm comm, std::string engineType = "BPFile");
    void open(const std::string &name, openmode mode, MPI_Comm comm, std::string configFile, std::string io);
#endif

    void close();
    explicit operator bool() const noexcept;

    // A writer's engine parameters. They count only before the first write.
    void set_parameter(std::string key, std::string value) noexcept;
    void set_parameters(const Params &parameters) noexcept;

    // Steps. A writer's step begins with its first write, and a reader's with getstep.

    void end_step();
    size_t current_step() const noexcept;
    size_t steps() const;
    friend bool getstep(fstream &stream, fstream &step);

    // Writing.

    template <class T>
    void write(const std::string &name, const T &value, bool isLocalValue = false, bool endStep = false);
    template <class T>
    void write(const std::string &name, const T *data, const Dims &shape = Dims(), const Dims &start = Dims(),
               const Dims &count = Dims(), bool endStep = false);
    template <class T>
    void write(const std::string &name, const T *data, const Dims &shape, const Dims &start, const Dims &count,
               const vParams &operations, bool endStep = false);

    template <class T>
    void write_attribute(const std::string &name, const T &value, const std::string &variable = "",
                         std::string separator = "/", bool endStep = false);
    template <class T>
    void write_attribute(const std::string &name, const T *values, size_t count, const std::string &variable = "",
                         std::string separator = "/", bool endStep = false);

    // Reading into a new vector, which is empty if there is no such variable or attribute.
    // block picks one of a local array's blocks. Step numbers are for in_random_access.

    template <class T>
    std::vector<T> read(const std::string &name, size_t block = 0);
    template <class T>
    std::vector<T> read(const std::string &name, size_t firstStep, size_t stepCount = 1, size_t block = 0);
    template <class T>
    std::vector<T> read(const std::string &name, const Dims &start, const Dims &count, size_t block = 0);
    template <class T>
    std::vector<T> read(const std::string &name, const Dims &start, const Dims &count, size_t firstStep,
                        size_t stepCount, size_t block = 0);

    template <class T>
    std::vector<T> read_attribute(const std::string &name, const std::string &variable = "",
                                  std::string separator = "/");

    // Reading into the program's memory.

    template <class T>
    void read(const std::string &name, T *data, size_t block = 0);
    template <class T>
    void read(const std::string &name, T *data, size_t firstStep, size_t stepCount = 1, size_t block = 0);
    template <class T>
    void read(const std::string &name, T *data, const Dims &start, const Dims &count, size_t block = 0);
    template <class T>
    void read(const std::string &name, T *data, const Dims &start, const Dims &count, size_t firstStep,
              size_t stepCount, size_t block = 0);

    template <class T>
    void read(const std::string &name, T &value, size_t block = 0);
    template <class T>
    void read(const std::string &name, T &value, size_t step, size_t block = 0);

    // Assignment shares the open stream.
    fstream(const fstream &) = delete;
    fstream &operator=(const fstream &) = default;

protected:
    Mode ToMode(openmode mode) const noexcept;

    std::shared_ptr<core::Stream> m_Stream;

private:
    // Throws if this stream is open already.
    void CheckOpen(const std::string &name) const;
};

using fstep = fstream;

// Ends the step being read, if any, and begins the next, which is then read through step. False at the stream's end.
bool getstep(fstream &stream, fstep &step);

} // namespace adios2
