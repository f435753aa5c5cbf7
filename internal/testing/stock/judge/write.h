// Writes one rank's share of a step.
#pragma once
#include <algorithm>

#include "wire.h"

struct Writer {
  adios2::IO &io;
  adios2::Engine &engine;
  int rank;
  bool columnMajor;

  void step(const Step &s) {
    engine.BeginStep();
    if (rank == 0)
      for (auto &a : s.attributes) withType(a.type, [&](auto zero) { define<decltype(zero)>(a); });
    for (int piece = 0; piece <= s.flushes; piece++) {
      if (piece > 0) engine.PerformDataWrite();
      for (auto &v : s.variables)
        for (auto &b : v.blocks)
          if (b.writer == rank && b.piece == piece) withType(v.type, [&](auto zero) { put<decltype(zero)>(v, b); });
    }
    engine.EndStep();
  }

  template <class T> void define(const Attribute &a) {
    std::vector<T> values;
    for (auto &e : a.elements) values.push_back(e.as<T>()[0]);
    if (a.isArray) io.DefineAttribute<T>(a.name.s, values.data(), values.size(), "", "/", true);
    else io.DefineAttribute<T>(a.name.s, values[0], "", "/", true);
  }

  template <class T> void put(const Variable &v, const Block &b) {
    adios2::Dims shape, start, count;
    if (v.kind == LocalValue) shape = {adios2::LocalValueDim};
    if (v.kind == GlobalArray || v.kind == JoinedArray) shape = v.shape;
    if (v.kind == JoinedArray) shape[v.joinedAxis] = adios2::JoinedDim;
    if (v.kind == GlobalArray) start = b.start;
    if (v.kind >= GlobalArray) count = b.count;
    if (columnMajor)
      for (auto *dims : {&shape, &start, &count}) std::reverse(dims->begin(), dims->end());

    auto var = io.InquireVariable<T>(v.name.s);
    if (!var) var = io.DefineVariable<T>(v.name.s, shape, start, count);
    if (v.kind == GlobalArray) var.SetShape(shape);
    if (v.kind == JoinedArray) var.SetShape(shape);
    if (v.kind >= GlobalArray) var.SetSelection({start, count});
    auto data = b.data.as<T>();
    data.emplace_back();  // so that an empty block too has an address
    engine.Put(var, data.data(), adios2::Mode::Sync);
  }
};
