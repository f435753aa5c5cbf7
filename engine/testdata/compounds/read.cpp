// Prints, through ADIOS2, the structs and vectors that array_test.go writes.
#include <adios2.h>

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <vector>

struct Particle {
  std::int32_t id;
  double position[3];
  float charge;
};

int main(int, char **argv) {
  adios2::ADIOS adios;
  adios2::IO io = adios.DeclareIO("judge");
  adios2::Engine reader = io.Open(argv[1], adios2::Mode::Read);
  reader.BeginStep();

  adios2::StructDefinition layout = io.DefineStruct("Particle", sizeof(Particle));
  layout.AddField("id", offsetof(Particle, id), adios2::DataType::Int32);
  layout.AddField("Position", offsetof(Particle, position), adios2::DataType::Double, 3);
  layout.AddField("Charge", offsetof(Particle, charge), adios2::DataType::Float);
  layout.Freeze();
  adios2::VariableNT variable = io.InquireStructVariable("particles");
  adios2::StructDefinition stored = variable.GetWriteStructDef();
  for (std::size_t i = 0; i < stored.Fields(); i++) {
    std::cout << stored.Name(i) << '@' << stored.Offset(i) << 'x' << stored.ElementCount(i) << ' ';
  }
  variable.SetReadStructDef(layout);
  variable.SetSelection({{0}, {2}});
  std::vector<Particle> particles(2);
  reader.Get(variable, particles.data(), adios2::Mode::Sync);
  for (const Particle &p : particles) {
    std::cout << '\n' << p.id << ' ' << p.position[0] << ' ' << p.position[2] << ' ' << p.charge;
  }

  std::vector<double> velocity;
  reader.Get(io.InquireVariable<double>("velocity"), velocity, adios2::Mode::Sync);
  std::cout << '\n';
  for (double component : velocity) {
    std::cout << component << ' ';
  }
  reader.EndStep();
  reader.Close();
}
