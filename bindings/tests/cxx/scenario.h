// What the scenarios share: the ranks, and printing what a program sees.
#pragma once

#include <adios2.h>
#include <mpi.h>

#include <complex>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <vector>

using adios2::Dims;
using adios2::Mode;

// The ranks of this run. A program without a launcher never starts MPI.
struct World {
    size_t rank;
    size_t size;
    bool hasMPI;

    adios2::ADIOS adios(const std::string &config = "") const;
    void barrier() const;
    // Has rank 0 write a file, which all ranks may then read.
    void writeFile(const std::string &name, const std::string &text) const;
};

using Role = void (*)(const World &);

// Defining one makes it known to main.
struct Scenario {
    Scenario(const std::string &name, Role write, Role read);
};

// The role of a scenario that leaves no files.
inline void nothing(const World &) {}

inline void show(std::ostream &out, char value) {
    out << int(value);
}
inline void show(std::ostream &out, signed char value) {
    out << int(value);
}
inline void show(std::ostream &out, unsigned char value) {
    out << int(value);
}

template <class T>
void show(std::ostream &out, const T &value);
template <class T>
void show(std::ostream &out, const std::vector<T> &values);
template <class A, class B>
void show(std::ostream &out, const std::pair<A, B> &pair);
template <class K, class V>
void show(std::ostream &out, const std::map<K, V> &entries);

template <class T>
void show(std::ostream &out, const T &value) {
    out << value;
}

template <class Range>
void showEach(std::ostream &out, const Range &range) {
    out << "[";
    for (const auto &element : range) {
        out << " ";
        show(out, element);
    }
    out << " ]";
}

template <class T>
void show(std::ostream &out, const std::vector<T> &values) {
    showEach(out, values);
}

template <class K, class V>
void show(std::ostream &out, const std::map<K, V> &entries) {
    showEach(out, entries);
}

template <class A, class B>
void show(std::ostream &out, const std::pair<A, B> &pair) {
    show(out, pair.first);
    out << ":";
    show(out, pair.second);
}

// Rank 0 prints a line at once. The lines of the other ranks follow at the end.
void printLine(const std::string &line);

inline void showWords(std::ostream &) {}

template <class First, class... Rest>
void showWords(std::ostream &out, const First &first, const Rest &...rest) {
    show(out, first);
    out << " ";
    showWords(out, rest...);
}

template <class... Words>
void say(const Words &...words) {
    std::ostringstream line;
    line.precision(17);
    showWords(line, words...);
    printLine(line.str());
}

// Says which type of exception a call throws, if any. Messages are each library's own.
void attempt(const std::string &what, const std::function<void()> &call);

// Returns first, first + 1 and so on.
template <class T = double>
std::vector<T> ramp(size_t count, size_t first = 0) {
    std::vector<T> values;
    for (size_t i = 0; i < count; i++) {
        values.push_back(T(first + i));
    }
    return values;
}

// Reads the variable's selection at once.
template <class T>
std::vector<T> fetch(adios2::Engine &reader, adios2::Variable<T> variable) {
    std::vector<T> values;
    reader.Get(variable, values, Mode::Sync);
    return values;
}

// Says every step of a dataset's array of doubles.
void sayEachStep(adios2::IO io, const std::string &path, const std::string &name);
