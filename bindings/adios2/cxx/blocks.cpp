// The methods of Engine and Variable that list blocks.
#include "handles.h"

namespace adios2 {
namespace {

template <class Info>
void append(std::vector<Info> &infos, model::Block &block) {
    Info &info = infos.emplace_back();
    info.Start.swap(block.start);
    info.Count.swap(block.count);
    info.WriterID = block.writer;
    info.BlockID = block.id;
    info.Step = block.step;
    info.IsReverseDims = block.isReversed;
    info.IsValue = block.isValue;
    if constexpr (!std::is_same_v<Info, VariableNT::Info>) {
        using Stored = decltype(info.Value);
        info.Min = block.bounds.min.as<Stored>();
        info.Max = block.bounds.max.as<Stored>();
        info.Value = block.value.as<Stored>();
    }
}

template <class Info>
struct OneStep final : model::BlockSink {
    void startStep(size_t /*step*/, size_t count) override { infos.reserve(count); }
    void add(model::Block &block) override { append(infos, block); }

    std::vector<Info> infos;
};

template <class Info>
struct ByStep final : model::BlockSink {
    void startStep(size_t step, size_t count) override {
        latest = &infos.try_emplace(infos.end(), step)->second;
        latest->reserve(count);
    }
    void add(model::Block &block) override { append(*latest, block); }

    std::map<size_t, std::vector<Info>> infos;
    std::vector<Info> *latest = nullptr;
};

template <class Info>
std::vector<Info> infosOfStep(model::Engine &engine, model::Variable &variable, size_t step) {
    OneStep<Info> sink;
    engine.blocks(variable, step, sink);
    return std::move(sink.infos);
}

template <class Info>
std::map<size_t, std::vector<Info>> infosByStep(model::Engine &engine, model::Variable &variable) {
    ByStep<Info> sink;
    engine.allStepsBlocks(variable, sink);
    return std::move(sink.infos);
}

} // namespace

// Says which blocks ToBlocksInfoMin is to list.
struct MinVarInfo {
    model::Engine &engine;
    model::Variable &variable;
    size_t step;
};

template <class T>
std::vector<typename Variable<T>::Info> Variable<T>::ToBlocksInfoMin(const MinVarInfo *step) const {
    return infosOfStep<Info>(step->engine, step->variable, step->step);
}

template <class T>
std::vector<typename Variable<T>::Info> Engine::BlocksInfo(Variable<T> variable, size_t step) const {
    const char *call = "Engine::BlocksInfo";
    const MinVarInfo listed = {Handles::object(*this, call), Handles::object(variable, call), step};
    return variable.ToBlocksInfoMin(&listed);
}

std::vector<VariableNT::Info> Engine::BlocksInfo(const VariableNT &variable, size_t step) const {
    const char *call = "Engine::BlocksInfo";
    model::Engine &engine = Handles::object(*this, call);
    return infosOfStep<VariableNT::Info>(engine, Handles::object(variable, call), step);
}

template <class T>
std::map<size_t, std::vector<typename Variable<T>::Info>> Engine::AllStepsBlocksInfo(Variable<T> variable) const {
    const char *call = "Engine::AllStepsBlocksInfo";
    model::Engine &engine = Handles::object(*this, call);
    return infosByStep<typename Variable<T>::Info>(engine, Handles::object(variable, call));
}

std::map<size_t, std::vector<VariableNT::Info>> Engine::AllStepsBlocksInfo(const VariableNT &variable) const {
    const char *call = "Engine::AllStepsBlocksInfo";
    model::Engine &engine = Handles::object(*this, call);
    return infosByStep<VariableNT::Info>(engine, Handles::object(variable, call));
}

template <class T>
std::vector<size_t> Engine::GetAbsoluteSteps(Variable<T> variable) const {
    const char *call = "Engine::GetAbsoluteSteps";
    return Handles::object(*this, call).absoluteSteps(Handles::object(variable, call));
}

template <class T>
std::vector<std::vector<typename Variable<T>::Info>> Variable<T>::AllStepsBlocksInfo() {
    return DoAllStepsBlocksInfo();
}

template <class T>
std::vector<std::vector<typename Variable<T>::Info>> Variable<T>::DoAllStepsBlocksInfo() {
    ByStep<Info> sink;
    Handles::object(*this, "Variable::AllStepsBlocksInfo").allStepsBlocks(sink);
    std::vector<std::vector<Info>> infos;
    infos.reserve(sink.infos.size());
    for (auto &entry : sink.infos) {
        infos.push_back(std::move(entry.second));
    }
    return infos;
}

template <class T>
std::map<size_t, std::vector<typename Variable<T>::Info>> Variable<T>::AllStepsBlocksInfoMap() const {
    return DoAllStepsBlocksInfoMap();
}

template <class T>
std::map<size_t, std::vector<typename Variable<T>::Info>> Variable<T>::DoAllStepsBlocksInfoMap() const {
    ByStep<Info> sink;
    Handles::object(*this, "Variable::AllStepsBlocksInfoMap").allStepsBlocks(sink);
    for (auto step = sink.infos.begin(); step != sink.infos.end();) {
        step = step->second.empty() ? sink.infos.erase(step) : std::next(step);
    }
    return std::move(sink.infos);
}

#define INSTANTIATE_BLOCKS(T)                                                                                          \
    template std::vector<Variable<T>::Info> Engine::BlocksInfo(Variable<T>, size_t) const;                             \
    template std::map<size_t, std::vector<Variable<T>::Info>> Engine::AllStepsBlocksInfo(Variable<T>) const;           \
    template std::vector<size_t> Engine::GetAbsoluteSteps(Variable<T>) const;                                          \
    template std::vector<std::vector<Variable<T>::Info>> Variable<T>::AllStepsBlocksInfo();                            \
    template std::map<size_t, std::vector<Variable<T>::Info>> Variable<T>::AllStepsBlocksInfoMap() const;              \
    template std::vector<Variable<T>::Info> Variable<T>::ToBlocksInfoMin(const MinVarInfo *) const;                    \
    template std::vector<std::vector<Variable<T>::Info>> Variable<T>::DoAllStepsBlocksInfo();                          \
    template std::map<size_t, std::vector<Variable<T>::Info>> Variable<T>::DoAllStepsBlocksInfoMap() const;
ADIOS2_FOREACH_TYPE_1ARG(INSTANTIATE_BLOCKS)

} // namespace adios2
