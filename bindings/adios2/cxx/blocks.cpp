// The methods of Engine and Variable that list blocks.
#include "handles.h"

namespace adios2 {
namespace {

using Blocks = std::vector<model::Block>;

template <class Info>
std::vector<Info> toInfos(Blocks &&blocks) {
    std::vector<Info> infos(blocks.size());
    for (size_t i = 0; i < blocks.size(); i++) {
        model::Block &block = blocks[i];
        Info &info = infos[i];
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
    return infos;
}

template <class Info>
std::map<size_t, std::vector<Info>> toInfosByStep(std::map<size_t, Blocks> &&steps) {
    std::map<size_t, std::vector<Info>> infos;
    for (auto &[step, blocks] : steps) {
        infos.emplace(step, toInfos<Info>(std::move(blocks)));
    }
    return infos;
}

std::map<size_t, Blocks> keyedByStep(std::vector<Blocks> &&steps) {
    std::map<size_t, Blocks> keyed;
    for (Blocks &blocks : steps) {
        if (!blocks.empty()) {
            keyed[blocks.front().step].swap(blocks);
        }
    }
    return keyed;
}

} // namespace

// The blocks of one step, which ToBlocksInfoMin uses up.
struct MinVarInfo {
    Blocks &blocks;
};

template <class T>
std::vector<typename Variable<T>::Info> Variable<T>::ToBlocksInfoMin(const MinVarInfo *step) const {
    return toInfos<Info>(std::move(step->blocks));
}

template <class T>
std::vector<typename Variable<T>::Info> Engine::BlocksInfo(Variable<T> variable, size_t step) const {
    const char *call = "Engine::BlocksInfo";
    model::Engine &engine = Handles::object(*this, call);
    Blocks blocks = engine.blocks(Handles::object(variable, call), step);
    const MinVarInfo listed = {blocks};
    return variable.ToBlocksInfoMin(&listed);
}

std::vector<VariableNT::Info> Engine::BlocksInfo(const VariableNT &variable, size_t step) const {
    const char *call = "Engine::BlocksInfo";
    model::Engine &engine = Handles::object(*this, call);
    return toInfos<VariableNT::Info>(engine.blocks(Handles::object(variable, call), step));
}

template <class T>
std::map<size_t, std::vector<typename Variable<T>::Info>> Engine::AllStepsBlocksInfo(Variable<T> variable) const {
    const char *call = "Engine::AllStepsBlocksInfo";
    model::Engine &engine = Handles::object(*this, call);
    return toInfosByStep<typename Variable<T>::Info>(engine.allStepsBlocks(Handles::object(variable, call)));
}

std::map<size_t, std::vector<VariableNT::Info>> Engine::AllStepsBlocksInfo(const VariableNT &variable) const {
    const char *call = "Engine::AllStepsBlocksInfo";
    model::Engine &engine = Handles::object(*this, call);
    return toInfosByStep<VariableNT::Info>(engine.allStepsBlocks(Handles::object(variable, call)));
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
    std::vector<Blocks> steps = Handles::object(*this, "Variable::AllStepsBlocksInfo").allStepsBlocks();
    std::vector<std::vector<Info>> infos(steps.size());
    for (size_t i = 0; i < steps.size(); i++) {
        infos[i] = toInfos<Info>(std::move(steps[i]));
    }
    return infos;
}

template <class T>
std::map<size_t, std::vector<typename Variable<T>::Info>> Variable<T>::AllStepsBlocksInfoMap() const {
    return DoAllStepsBlocksInfoMap();
}

template <class T>
std::map<size_t, std::vector<typename Variable<T>::Info>> Variable<T>::DoAllStepsBlocksInfoMap() const {
    return toInfosByStep<Info>(keyedByStep(Handles::object(*this, "Variable::AllStepsBlocksInfoMap").allStepsBlocks()));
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
