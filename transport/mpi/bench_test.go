//go:build linux

package mpi_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// TestMain makes the test program the twin of testdata/exchange.c when it is called like that.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "exchange" {
		os.Exit(m.Run())
	}
	size, _ := strconv.Atoi(os.Args[2])
	rounds, _ := strconv.Atoi(os.Args[3])
	if err := mpi.Run(context.Background(), func(ctx context.Context, comm transport.Comm) error {
		return exchange(ctx, comm, size, rounds)
	}); err != nil {
		panic(err)
	}
}

func exchange(ctx context.Context, comm transport.Comm, size, rounds int) error {
	out, in, other := bytes.Repeat([]byte{1}, size), make([]byte, size), 1-comm.Rank()
	best := time.Hour
	for range 300 {
		start := time.Now()
		for range rounds {
			receive, send := comm.Receive(other, 0, in), comm.Send(other, 0, out)
			_, receiveErr := receive.Wait(ctx)
			_, sendErr := send.Wait(ctx)
			if err := errors.Join(receiveErr, sendErr); err != nil {
				return err
			}
		}
		best = min(best, time.Since(start))
	}
	if comm.Rank() == 0 {
		fmt.Println(best.Nanoseconds() / int64(rounds))
	}
	return nil
}

// BenchmarkExchange has two ranks swap a message, in Go and in C by turns, and
// reports the fastest batch of each, which other work disturbs least. Use -benchtime 5x.
func BenchmarkExchange(b *testing.B) {
	self, err := os.Executable()
	require.NoError(b, err)
	for _, name := range []string{"MPICH", "OpenMPI"} {
		launcher := map[string]func(testing.TB) mpitest.Launcher{"MPICH": mpitest.MPICH, "OpenMPI": mpitest.OpenMPI}[name](b)
		twin := filepath.Join(b.TempDir(), "exchange")
		compile(b, launcher, "exchange.c", twin)
		for _, size := range []int{8, 16 << 10, 128 << 10, 2 << 20} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				measure := func(program string, args ...string) float64 {
					output, err := launcher.Command(b, 2, program, append(args, fmt.Sprint(size), fmt.Sprint(2+1<<20/(size+8<<10)))...).Output()
					require.NoError(b, err)
					nanoseconds, err := strconv.ParseFloat(string(bytes.TrimSpace(output)), 64)
					require.NoError(b, err)
					return nanoseconds
				}
				var ours, theirs []float64
				for b.Loop() {
					ours, theirs = append(ours, measure(self, "exchange")), append(theirs, measure(twin))
				}
				b.ReportMetric(slices.Min(ours), "ns/op")
				b.ReportMetric(slices.Min(theirs), "C-ns/op")
				b.ReportMetric(slices.Min(ours)/slices.Min(theirs), "times-C")
			})
		}
	}
}
