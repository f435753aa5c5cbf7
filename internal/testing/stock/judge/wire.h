// A history, and the text in which it travels. wire.go has the grammar.
#pragma once
#include <adios2.h>

#include <complex>
#include <cstring>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

// The numbers of variable.Kind.
enum Kind { GlobalValue = 1, LocalValue, GlobalArray, LocalArray, JoinedArray };

// The element types, with the numbers of variable.Type.
#define EACH_TYPE(X) \
  X(1, int8_t) X(2, int16_t) X(3, int32_t) X(4, int64_t) \
  X(5, uint8_t) X(6, uint16_t) X(7, uint32_t) X(8, uint64_t) \
  X(9, float) X(10, double) X(11, long double) X(12, std::complex<float>) \
  X(13, std::complex<double>) X(14, std::string) X(15, char)

// Calls f with a value of the type that has this number.
template <class F> void withType(int type, F f) {
#define X(N, T) if (type == N) return f(std::vector<T>(1)[0]);
  EACH_TYPE(X)
#undef X
  throw std::runtime_error("no type has the number " + std::to_string(type));
}

inline int typeNumber(const std::string &name) {
#define X(N, T) if (name == adios2::GetType<T>()) return N;
  EACH_TYPE(X)
#undef X
  throw std::runtime_error("no number for the type " + name);
}

template <class T> constexpr bool isString = std::is_same_v<T, std::string>;

struct Bytes {
  std::string s;

  template <class T> static Bytes of(const T *elements, size_t n = 1) {
    if constexpr (isString<T>) return {*elements};
    else return {std::string(reinterpret_cast<const char *>(elements), n * sizeof(T))};
  }
  template <class T> std::vector<T> as() const {
    if constexpr (isString<T>) return {s};
    else {
      std::vector<T> elements(s.size() / sizeof(T));
      s.copy(reinterpret_cast<char *>(elements.data()), s.size());
      return elements;
    }
  }
};

struct Block {
  int writer = 0, piece = 0;
  adios2::Dims start, count;
  Bytes data, min, max;
};

struct Variable {
  Bytes name;
  int type = 0, kind = 0, joinedAxis = 0;
  adios2::Dims shape;
  std::vector<Block> blocks;
};

struct Attribute {
  Bytes name;
  int type = 0, isArray = 0;
  std::vector<Bytes> elements;
};

struct Step {
  int flushes = 0;
  std::vector<Variable> variables;
  std::vector<Attribute> attributes;
};

struct History {
  int columnMajor = 0;
  std::vector<Step> steps;
};

// Each record lists its fields once, for both directions.
template <class W> void code(W &w, Block &b) { w(b.writer, b.piece, b.start, b.count, b.data, b.min, b.max); }
template <class W> void code(W &w, Variable &v) { w(v.name, v.type, v.kind, v.joinedAxis, v.shape, v.blocks); }
template <class W> void code(W &w, Attribute &a) { w(a.name, a.type, a.isArray, a.elements); }
template <class W> void code(W &w, Step &s) { w(s.flushes, s.variables, s.attributes); }
template <class W> void code(W &w, History &h) { w(h.columnMajor, h.steps); }

struct Encoder {
  std::ostream &out;

  template <class... T> void operator()(T &...fields) { (one(fields), ...); }
  void one(Bytes &b) { out << b.s.size() << ' ' << b.s; }
  template <class T> void one(std::vector<T> &list) {
    out << list.size() << ' ';
    for (auto &x : list) one(x);
  }
  template <class T> void one(T &x) {
    if constexpr (std::is_integral_v<T>) out << x << ' ';
    else code(*this, x);
  }
};

struct Decoder {
  std::istream &in;

  template <class... T> void operator()(T &...fields) { (one(fields), ...); }
  size_t number() {
    size_t n;
    if (!(in >> n) || in.get() != ' ') throw std::runtime_error("the history is malformed");
    return n;
  }
  void one(Bytes &b) {
    b.s.resize(number());
    in.read(b.s.data(), b.s.size());
  }
  template <class T> void one(std::vector<T> &list) {
    list.resize(number());
    for (auto &x : list) one(x);
  }
  template <class T> void one(T &x) {
    if constexpr (std::is_integral_v<T>) x = number();
    else code(*this, x);
  }
};
