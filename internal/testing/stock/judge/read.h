// Reads a dataset into a history, with nothing but ADIOS2's public calls.
#pragma once
#include "wire.h"

struct Reader {
  adios2::IO &io;
  adios2::Engine &engine;
  bool randomAccess;

  // The step that BeginStep opened.
  Step step() {
    Step s;
    for (auto &entry : io.AvailableVariables(true))
      withVariable(entry.first, [&](auto var) { s.variables.push_back(read(var, engine.CurrentStep())); });
    s.attributes = attributes();
    return s;
  }

  // Every step at once. Attributes have only their last value in this mode.
  std::vector<Step> all() {
    std::vector<Step> steps(engine.Steps());
    for (auto &entry : io.AvailableVariables(true))
      withVariable(entry.first, [&](auto var) {
        size_t relative = 0;
        for (size_t step : engine.GetAbsoluteSteps(var)) steps.at(step).variables.push_back(read(var, relative++));
      });
    if (!steps.empty()) steps.back().attributes = attributes();
    return steps;
  }

  template <class F> void withVariable(const std::string &name, F f) {
    withType(typeNumber(io.VariableType(name)), [&](auto zero) { f(io.InquireVariable<decltype(zero)>(name)); });
  }

  template <class T> Variable read(adios2::Variable<T> var, size_t step) {
    if (randomAccess) var.SetStepSelection({step, 1});
    Variable v{{var.Name()}, typeNumber(var.Type()), GlobalArray};
    if (var.ShapeID() == adios2::ShapeID::GlobalValue) v.kind = GlobalValue;
    else if (var.ShapeID() == adios2::ShapeID::LocalArray) v.kind = LocalArray;
    else v.shape = randomAccess ? var.Shape(step) : var.Shape();
    auto infos = engine.BlocksInfo(var, step);
    bool byCell = v.kind == GlobalArray && oneCellEach(infos);
    for (auto &info : infos) v.blocks.push_back(block(var, v.kind, info, byCell));
    return v;
  }

  // Whether each block is the one cell at its writer's rank, as in a local value. That is read
  // by cell, because ADIOS2 takes its block IDs for ranks, though it numbers only those that wrote.
  template <class Infos> static bool oneCellEach(const Infos &infos) {
    int last = -1;
    for (auto &info : infos) {
      if (info.WriterID <= last || info.Start != adios2::Dims{size_t(info.WriterID)} || info.Count != adios2::Dims{1}) return false;
      last = info.WriterID;
    }
    return true;
  }

  template <class T> Block block(adios2::Variable<T> var, int kind, const typename adios2::Variable<T>::Info &info, bool byCell) {
    Block b{info.WriterID, 0, info.Start, info.Count};
    if (kind == LocalArray) b.start.assign(b.count.size(), 0);
    size_t cells = 1;
    for (size_t n : b.count) cells *= n;
    if (cells == 0) return b;

    std::vector<T> data(cells);
    if (byCell) var.SetSelection({info.Start, info.Count});
    else if (kind != GlobalValue) var.SetBlockSelection(info.BlockID);
    if (kind == GlobalValue && info.BlockID > 0) data[0] = info.Value;  // Get gives the first writer's
    else engine.Get(var, data.data(), adios2::Mode::Sync);
    b.data = Bytes::of(data.data(), cells);
    if constexpr (std::is_arithmetic_v<T>)
      if (kind != GlobalValue) b.min = Bytes::of(&info.Min), b.max = Bytes::of(&info.Max);
    return b;
  }

  std::vector<Attribute> attributes() {
    std::vector<Attribute> all;
    for (auto &entry : io.AvailableAttributes()) {
      Attribute a{{entry.first}, typeNumber(io.AttributeType(entry.first))};
      withType(a.type, [&](auto zero) {
        auto attribute = io.InquireAttribute<decltype(zero)>(a.name.s);
        a.isArray = !attribute.IsValue();
        for (auto &x : attribute.Data()) a.elements.push_back(Bytes::of(&x));
      });
      all.push_back(a);
    }
    return all;
  }
};
