// Variables and attributes of every type, and structs.
#include "scenario.h"

#include <cstddef>

namespace {

template <class T>
T valueOf(size_t n) {
    return T(n);
}

template <>
std::complex<float> valueOf(size_t n) {
    return {float(n), -0.5f};
}

template <>
std::complex<double> valueOf(size_t n) {
    return {double(n), 0.25};
}

// ADIOS2 cannot read a single char back as one.
template <class T>
bool hasValue() {
    return !std::is_same<T, char>::value;
}

struct WriteType {
    const World &world;
    adios2::IO &io;
    adios2::Engine &writer;

    template <class T>
    void visit(const std::string &name) {
        const size_t step = writer.CurrentStep();
        if (step == 0) {
            auto array = io.DefineVariable<T>(name, {3 * world.size}, {3 * world.rank}, {3}, adios2::ConstantDims);
            say(name, array.Type(), array.Sizeof(), adios2::GetType<T>(), io.VariableType(name), ToString(array));

            const T pair[] = {valueOf<T>(1), valueOf<T>(2)};
            io.DefineAttribute<T>("one", pair[1], name);
            io.DefineAttribute<T>("two", pair, 2, name);
        }
        const size_t first = 20 * step + 3 * world.rank;
        const T cells[] = {valueOf<T>(first + 2), valueOf<T>(first), valueOf<T>(first + 1)};
        writer.Put<T>(name, cells, Mode::Sync);
        if (hasValue<T>()) {
            auto value = step == 0 ? io.DefineVariable<T>(name + " value") : io.InquireVariable<T>(name + " value");
            writer.Put(value, valueOf<T>(step + 7));
        }
    }
};

struct ReadType {
    adios2::IO &io;
    adios2::Engine &reader;

    template <class T>
    void visit(const std::string &name) {
        auto array = io.InquireVariable<T>(name);
        T value = T();
        if (hasValue<T>()) {
            reader.Get<T>(name + " value", value, Mode::Sync);
        }
        say(name, array.Type(), fetch(reader, array), value);
        attempt("MinMax", [&] { say(array.MinMax()); });

        auto one = io.InquireAttribute<T>("one", name);
        auto two = io.InquireAttribute<T>(name + "/two");
        say(one.Name(), one.Type(), one.IsValue(), one.Data(), two.IsValue(), two.Data());
    }
};

template <class Visitor>
void visitTypes(Visitor visitor) {
    visitor.template visit<char>("char");
    visitor.template visit<signed char>("signed char");
    visitor.template visit<unsigned char>("unsigned char");
    visitor.template visit<short>("short");
    visitor.template visit<unsigned short>("unsigned short");
    visitor.template visit<int>("int");
    visitor.template visit<unsigned>("unsigned");
    visitor.template visit<long>("long");
    visitor.template visit<unsigned long>("unsigned long");
    visitor.template visit<long long>("long long");
    visitor.template visit<unsigned long long>("unsigned long long");
    visitor.template visit<float>("float");
    visitor.template visit<double>("double");
    visitor.template visit<long double>("long double");
    visitor.template visit<std::complex<float>>("complex float");
    visitor.template visit<std::complex<double>>("complex double");
}

void writeTypes(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto text = io.DefineVariable<std::string>("text");
    auto writer = io.Open("types.bp", Mode::Write);
    say(writer.Name(), writer.Type(), writer.OpenMode(), io.Name(), io.EngineType());
    for (size_t step = 0; step < 2; step++) {
        writer.BeginStep();
        visitTypes(WriteType{world, io, writer});
        writer.Put(text, std::string(step * 3, 'x'));
        writer.EndStep();
    }
    writer.Close();
}

void readTypes(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("types.bp", Mode::Read);
    say(reader.Name(), reader.Type(), reader.OpenMode());
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        visitTypes(ReadType{io, reader});
        std::string text = "unset";
        reader.Get("text", text);
        for (const auto &variable : io.AvailableVariables()) {
            say(variable);
        }
        for (const auto &attribute : io.AvailableAttributes()) {
            say(attribute);
        }
        reader.EndStep();
        say("text", text);
    }
    reader.Close();
}

void writeUntyped(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto array = io.DefineVariable(adios2::DataType::Float, "array", {4 * world.size}, {4 * world.rank}, {4});
    auto value = io.DefineVariable(adios2::DataType::Int32, "value");
    say(array.Name(), array.Type(), array.Sizeof(), array.ShapeID(), array.SelectionSize(), value.ShapeID());
    auto cells = ramp<float>(4, 4 * world.rank);
    auto writer = io.Open("untyped.bp", Mode::Write);
    writer.BeginStep();
    writer.Put(array, static_cast<const void *>(cells.data()));
    writer.Put(value, int32_t(-5));
    writer.EndStep();
    writer.Close();
}

void readUntyped(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("untyped.bp", Mode::Read);
    reader.BeginStep();
    auto array = io.InquireVariable("array");
    auto value = io.InquireVariable("value");
    say(io.InquireVariableType("array"), io.InquireVariableType("absent"), bool(io.InquireVariable("absent")));
    say(array.Shape(), array.Steps(), array.Max().Float, array.MinMaxDouble(), reader.BlocksInfo(array, 0).size());
    std::vector<float> cells;
    int32_t number = 0;
    array.SetSelection({{1}, {2}});
    reader.Get(array, cells);
    reader.Get(value, number);
    reader.EndStep();
    say(cells, number);
    reader.Close();
}

struct Particle {
    int8_t kind;
    double position[3];
    int32_t id;
};

adios2::StructDefinition defineParticle(adios2::IO &io) {
    auto particle = io.DefineStruct("particle", sizeof(Particle));
    particle.AddField("kind", offsetof(Particle, kind), adios2::DataType::Int8);
    particle.AddField("position", offsetof(Particle, position), adios2::DataType::Double, 3);
    particle.AddField("id", offsetof(Particle, id), adios2::DataType::Int32);
    return particle;
}

void sayFields(const adios2::StructDefinition &definition) {
    say(definition.StructName(), definition.StructSize(), definition.Fields());
    for (size_t i = 0; i < definition.Fields(); i++) {
        say(definition.Name(i), definition.Offset(i), definition.Type(i), definition.ElementCount(i));
    }
}

void writeStructs(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto definition = defineParticle(io);
    auto variable = io.DefineStructVariable("particles", definition, {2 * world.size}, {2 * world.rank}, {2});
    sayFields(definition);
    say(variable.Type(), variable.Sizeof());
    auto writer = io.Open("structs.bp", Mode::Write);
    for (int step = 0; step < 2; step++) {
        const int id = 100 * step + 10 * int(world.rank);
        const Particle particles[] = {{1, {0.5, 1.5, 2.5}, id}, {2, {-1, -2, double(step)}, id + 1}};
        writer.BeginStep();
        writer.Put(variable, static_cast<const void *>(particles));
        writer.EndStep();
    }
    writer.Close();
}

void readStructs(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto definition = defineParticle(io);
    auto reader = io.Open("structs.bp", Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        auto variable = io.InquireStructVariable("particles");
        sayFields(variable.GetWriteStructDef());
        variable.SetReadStructDef(definition);
        variable.SetSelection({{0}, variable.Shape()});
        std::vector<Particle> particles(variable.Shape()[0]);
        reader.Get(variable, static_cast<void *>(particles.data()));
        reader.EndStep();
        for (const auto &particle : particles) {
            say(particle.kind, particle.position[0], particle.position[2], particle.id);
        }
    }
    reader.Close();
}

Scenario types("types", writeTypes, readTypes);
Scenario untyped("untyped", writeUntyped, readUntyped);
Scenario structs("structs", writeStructs, readStructs);

} // namespace
