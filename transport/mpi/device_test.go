package mpi_test

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/testing/devicetest"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/transport"
)

type deviceComm interface {
	Reaches(memspace.Space) bool
	SendDevice(to, tag int, data device.Memory) transport.Request
	ReceiveDevice(from, tag int, into device.Memory) transport.Request
}

type namedSpace struct {
	device.Seal
	name string
}

func (s namedSpace) String() string { return s.name }

func TestDeviceAddressesGoToTheLibraryAsTheyAre(t *testing.T) {
	eachABI(t, func(t *testing.T, launcher mpitest.Launcher) {
		launcher.With("CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=").Run(t, 1, func(ctx context.Context, comm transport.Comm) error {
			direct := comm.(deviceComm)
			for _, name := range []string{"cuda:0", "hip:0", "other:0"} {
				assert.False(t, direct.Reaches(namedSpace{name: name}), "%s, with no device in sight", name)
			}
			// Any library reaches this device, whose addresses are the host's.
			var pinner runtime.Pinner
			defer pinner.Unpin()
			bytes := []byte("abcdefgh")
			pinner.Pin(&bytes[0])
			memory := (&device.Region{Space: devicetest.New(), Address: device.Wrap(bytes).Address()}).Memory(nil, len(bytes))
			receive := direct.ReceiveDevice(0, 0, memory.Slice(4, 4))
			_, sendErr := direct.SendDevice(0, 0, memory.Slice(1, 3)).Wait(ctx)
			n, err := receive.Wait(ctx)
			assert.Equal(t, 3, n)
			assert.Equal(t, "abcdbcdh", string(bytes))
			return errors.Join(sendErr, err)
		})
	})
}
