package gpu

import (
	"cmp"
	"math"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	driver "github.com/paso/paso/internal/machine/gpu"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
)

// Code is kernels, declared extern "C", in the form that each maker's devices take.
type Code struct {
	// PTX is for NVIDIA's: what `nvcc -ptx` writes.
	PTX string
	// Source is for AMD's, whose runtime compiles it.
	Source string
}

// Module is code that has been loaded on a device. Goroutines may share it.
type Module struct{ module *driver.Module }

// Load loads kernels.
func (d Device) Load(code Code) (*Module, error) {
	opened, err := d.driver()
	if err != nil {
		return nil, err
	}
	module, err := opened.Load(code.PTX, code.Source)
	if err != nil {
		return nil, err
	}
	return &Module{module}, nil
}

// Close waits for the device, and unloads the module. It does nothing the second time.
func (m *Module) Close() error { return m.module.Close() }

// Shape is how many threads a kernel has. An extent of 0 counts as 1.
type Shape struct {
	// Blocks and Threads, which is for each block, are along x, y and z.
	Blocks, Threads [3]int
	// SharedBytes is each block's dynamic shared memory.
	SharedBytes int
}

// Arg is an argument of a kernel.
type Arg struct {
	bytes  []byte
	buffer *device.Memory
}

// Value passes a number, which must have the size of the kernel's parameter. A C int is an int32.
func Value[T memspace.Number](value T) Arg { return Arg{bytes: raw.Bytes([]T{value})} }

// Pointer passes the address of a buffer that the device can reach.
func Pointer[T memspace.Number](b memspace.Buffer[T]) Arg {
	m := device.Buffer[T](b).Memory()
	return Arg{raw.Bytes([]uintptr{m.Address()}), &m}
}

// Launch starts a kernel after the stream's earlier work or, with a nil stream,
// runs it to its end. As in C, the arguments must be the ones that it takes.
func (m *Module) Launch(s *memspace.Stream, kernel string, shape Shape, args ...Arg) error {
	on := m.module.Device
	if s == nil {
		own, err := memspace.NewStream(on.Space)
		if err != nil {
			return err
		}
		return cmp.Or(m.Launch(own, kernel, shape, args...), own.Close())
	}
	return onStream(s, on, func(q *driver.Queue) error {
		values := make([][]byte, len(args))
		for i, arg := range args {
			values[i] = arg.bytes
			unreachable := arg.buffer != nil && (arg.buffer.Freed() || arg.buffer.Driver() != device.Driver(on))
			if arg.bytes == nil || unreachable {
				return errs.Invalid("kernel %s: argument %d is empty, was freed, or is not in memory space %v", kernel, i, on)
			}
		}
		for i := range 3 {
			shape.Blocks[i], shape.Threads[i] = cmp.Or(shape.Blocks[i], 1), cmp.Or(shape.Threads[i], 1)
			if uint(shape.Blocks[i]|shape.Threads[i]|shape.SharedBytes) > math.MaxInt32 {
				return errs.Invalid("kernel %s: %+v is not a shape: a number is negative or needs more than 31 bits", kernel, shape)
			}
		}
		return m.module.Launch(q, kernel, shape.Blocks, shape.Threads, shape.SharedBytes, values...)
	})
}
