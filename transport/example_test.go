package transport_test

import (
	"context"
	"fmt"

	"github.com/paso/paso/transport"
)

func ExampleRun() {
	err := transport.Run(context.Background(), 5, func(ctx context.Context, comm transport.Comm) error {
		total := []int{comm.Rank()}
		if err := transport.AllReduce(ctx, comm, transport.Sum, total); err != nil {
			return err
		}
		lines, err := transport.Gather(ctx, comm, 2, fmt.Appendf(nil, "rank %d has %d", comm.Rank(), total[0]))
		for _, line := range lines {
			fmt.Println(string(line))
		}
		return err
	})
	fmt.Println(err)
	// Output:
	// rank 0 has 10
	// rank 1 has 10
	// rank 2 has 10
	// rank 3 has 10
	// rank 4 has 10
	// <nil>
}
