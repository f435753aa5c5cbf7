// The methods of Engine that know no element type. The others are in put.cpp, get.cpp and blocks.cpp.
#include "handles.h"

namespace adios2 {

Engine::Engine(core::Engine *engine) : m_Engine(engine) {}

Engine::operator bool() const noexcept {
    return model::find<model::Engine>(m_Engine) != nullptr;
}

std::string Engine::Name() const {
    return Handles::object(*this, "Engine::Name").name();
}

std::string Engine::Type() const {
    return Handles::object(*this, "Engine::Type").type();
}

Mode Engine::OpenMode() const {
    return Handles::object(*this, "Engine::OpenMode").openMode();
}

void Engine::Flush(int) {
    Handles::object(*this, "Engine::Flush").flush();
}

void Engine::Close(int) {
    Handles::object(*this, "Engine::Close").close();
}

StepStatus Engine::BeginStep() {
    return Handles::object(*this, "Engine::BeginStep").beginStep();
}

StepStatus Engine::BeginStep(StepMode mode, float timeoutSeconds) {
    return Handles::object(*this, "Engine::BeginStep").beginStep(mode, timeoutSeconds);
}

void Engine::EndStep() {
    Handles::object(*this, "Engine::EndStep").endStep();
}

bool Engine::BetweenStepPairs() {
    return Handles::object(*this, "Engine::BetweenStepPairs").betweenStepPairs();
}

size_t Engine::CurrentStep() const {
    return Handles::object(*this, "Engine::CurrentStep").currentStep();
}

size_t Engine::Steps() const {
    return Handles::object(*this, "Engine::Steps").steps();
}

void Engine::PerformPuts() {
    Handles::object(*this, "Engine::PerformPuts").performPuts();
}

void Engine::PerformDataWrite() {
    Handles::object(*this, "Engine::PerformDataWrite").performDataWrite();
}

void Engine::PerformGets() {
    Handles::object(*this, "Engine::PerformGets").performGets();
}

size_t Engine::DebugGetDataBufferSize() const {
    return Handles::object(*this, "Engine::DebugGetDataBufferSize").bufferedBytes();
}

void Engine::GetMetadata(char **, size_t *) const {
    model::throwUnsupported("Engine::GetMetadata");
}

// paso has no use for these promises, so only the handle is checked.

void Engine::LockWriterDefinitions() {
    Handles::object(*this, "Engine::LockWriterDefinitions");
}

void Engine::LockReaderSelections() {
    Handles::object(*this, "Engine::LockReaderSelections");
}

std::string ToString(const Engine &engine) {
    return "Engine(Name: \"" + model::redacted(engine.Name()) + "\", Type: \"" + engine.Type() + "\")";
}

} // namespace adios2
