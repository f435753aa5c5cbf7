// Writes or reads a history with stock ADIOS2.
//
//   judge write|append|read|random DATASET FILE ENGINE [Key=Value ...]
//
// A writer takes its history from FILE. Each rank of a reader reads everything
// and leaves it in FILE.RANK.
//
// After Open and after each step, the judge prints "paused" and waits for a line
// of input. Once its input has ended it no longer waits.
#include <mpi.h>

#include <fstream>

#include "read.h"
#include "write.h"

struct Job {
  std::string mode, dataset, file, engine;
  adios2::Params parameters;
  int rank = 0;

  adios2::IO declare(adios2::ADIOS &adios, bool columnMajor) const {
    using Order = adios2::ArrayOrdering;
    auto io = adios.DeclareIO("judge", columnMajor ? Order::ColumnMajor : Order::RowMajor);
    io.SetEngine(engine);
    io.SetParameter("Threads", "1"); // with more, overlapping blocks are read in any order
    io.SetParameters(parameters);
    return io;
  }

  void pause() const {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
      std::cout << "paused" << std::endl;
      std::string line;
      std::getline(std::cin, line);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }

  void write(adios2::ADIOS &adios) const {
    History h;
    std::ifstream in(file, std::ios::binary);
    Decoder{in}(h);
    auto io = declare(adios, h.columnMajor);
    auto e = io.Open(dataset, mode == "append" ? adios2::Mode::Append : adios2::Mode::Write);
    pause();
    for (auto &s : h.steps) {
      Writer{io, e, rank, h.columnMajor != 0}.step(s);
      pause();
    }
    e.Close();
  }

  void read(adios2::ADIOS &adios) const {
    History h;
    bool random = mode == "random";
    auto io = declare(adios, false);
    auto e = io.Open(dataset, random ? adios2::Mode::ReadRandomAccess : adios2::Mode::Read);
    Reader reader{io, e, random};
    pause();
    if (random) h.steps = reader.all();
    while (!random && beginStep(e)) {
      h.steps.push_back(reader.step());
      e.EndStep();
      pause();
    }
    e.Close();
    std::ofstream out(file + "." + std::to_string(rank), std::ios::binary);
    Encoder{out}(h);
  }

  static bool beginStep(adios2::Engine &e) {
    auto status = e.BeginStep();
    if (status != adios2::StepStatus::OK && status != adios2::StepStatus::EndOfStream)
      throw std::runtime_error("BeginStep gave the status " + std::to_string(int(status)));
    return status == adios2::StepStatus::OK;
  }
};

int main(int argc, char **argv) {
  if (argc < 5) {
    std::cerr << "usage: judge write|append|read|random DATASET FILE ENGINE [Key=Value ...]\n";
    return 2;
  }
  Job job{argv[1], argv[2], argv[3], argv[4]};
  for (int i = 5; i < argc; i++) {
    std::string pair = argv[i];
    job.parameters[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  int threading;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  try {
    adios2::ADIOS adios(MPI_COMM_WORLD);
    if (job.mode == "write" || job.mode == "append") job.write(adios);
    else job.read(adios);
  } catch (const std::exception &e) {
    std::cerr << "rank " << job.rank << ": " << e.what() << std::endl;
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
