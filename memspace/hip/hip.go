// Package hip opens AMD GPUs as memory spaces.
//
// It loads ROCm's libamdhip64 when first asked, and has it compile paso's kernels.
// A program that imports it still runs without that. It has not been run on AMD hardware.
package hip

import (
	"github.com/paso/paso/internal/machine/device"
	driver "github.com/paso/paso/internal/machine/gpu"
	"github.com/paso/paso/memspace/gpu"
)

// Count returns the number of devices. With no driver or no device, the error is engine.ErrNotFound.
func Count() (int, error) { return driver.HIP.Count() }

// Open returns the device that has the given number, from 0.
func Open(number int) (gpu.Device, error) {
	d, err := driver.HIP.Open(number, func(d *driver.Device) device.Space { return gpu.Device(device.NewGPU(d)) })
	if err != nil {
		return gpu.Device{}, err
	}
	return d.Space.(gpu.Device), nil
}

// OpenForRank shares a host's devices out among its ranks, in turn. mpi.LocalRank gives localRank.
func OpenForRank(localRank int) (gpu.Device, error) {
	count, err := Count()
	if err != nil {
		return gpu.Device{}, err
	}
	return Open(localRank % count)
}
