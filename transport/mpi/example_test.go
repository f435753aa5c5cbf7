package mpi_test

import (
	"context"
	"fmt"
	"log"

	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// One program runs on the ranks of mpirun or srun and, without a launcher, on four goroutines.
func ExampleRun() {
	rank := func(ctx context.Context, comm transport.Comm) error {
		total := []int{comm.Rank() + 1}
		err := transport.AllReduce(ctx, comm, transport.Sum, total)
		if err == nil && comm.Rank() == 0 {
			fmt.Println(comm.Size(), "ranks have the sum", total[0])
		}
		return err
	}
	var err error
	ctx := context.Background()
	if mpi.Launched() {
		err = mpi.Run(ctx, rank)
	} else {
		err = transport.Run(ctx, 4, rank)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output: 4 ranks have the sum 10
}
