package launch

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/memspace/hip"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// SpaceFlag defines --space, whose value Space takes.
func SpaceFlag(name *string) {
	pflag.StringVar(name, "space", "host", "where the arrays live: host, cuda or hip")
}

// Space opens a memory space, which is a [gpu.Device] unless it is the host. The
// ranks on one host take its devices in turn, so it is collective. A serial
// program gives [transport.Self].
func Space(ctx context.Context, comm transport.Comm, name string) (memspace.Space, error) {
	if name == "host" {
		return memspace.Host, nil
	}
	open, known := map[string]func(int) (gpu.Device, error){"cuda": cuda.OpenForRank, "hip": hip.OpenForRank}[name]
	if !known {
		return nil, fmt.Errorf("memory space %q is not host, cuda or hip", name)
	}
	rank, err := mpi.LocalRank(ctx, comm)
	if err != nil {
		return nil, err
	}
	return open(rank)
}

// Kernels loads an example's own kernels, for as long as the process lasts. On the host it returns nil.
func Kernels(space memspace.Space, code gpu.Code) (*gpu.Module, error) {
	if device, ok := space.(gpu.Device); ok {
		return device.Load(code)
	}
	return nil, nil
}
