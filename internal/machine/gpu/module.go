package gpu

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/paso/paso/internal/base/errs"
)

// Module is kernels that have been loaded on a device.
type Module struct {
	Device *Device

	mutex   sync.RWMutex
	handle  uintptr
	kernels sync.Map // each *entry, by name
}

// entry is a kernel of a module.
type entry struct {
	handle uintptr
	sizes  []int // of its parameters; nil if the driver cannot say
}

// CUDA's options for where the compiler explains a failure. HIP's call takes none.
const (
	optionErrorLog     = 5
	optionErrorLogSize = 6
)

// Load gives CUDA the PTX, or HIP the source.
func (d *Device) Load(ptx, source string) (m *Module, err error) {
	image := append([]byte(ptx), 0)
	if d.vendor == HIP {
		image, err = d.compile(source)
	}
	if err != nil || len(image) <= 1 {
		return nil, d.nameError(cmp.Or(err, errs.Invalid("there is no code for this kind of device")))
	}
	return d.loadImage(image)
}

// compile makes a code object for this device, which is AMD's.
func (d *Device) compile(source string) ([]byte, error) {
	previous, err := d.enter()
	if err != nil {
		return nil, err
	}
	image, err := compileHIP(d.vendor.library, source)
	return image, cmp.Or(err, d.leave(previous))
}

func (d *Device) loadImage(image []byte) (*Module, error) {
	m := &Module{Device: d}
	log := new([2048]byte)
	options := &[2]int32{optionErrorLog, optionErrorLogSize}
	values := &struct {
		log  *byte
		size uintptr
	}{&log[0], uintptr(len(log) - 1)}
	err := d.call(fnModuleLoad, uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(&image[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(options)), uintptr(unsafe.Pointer(values)))
	if err == nil {
		return m, nil
	}
	if reason := log[:bytes.IndexByte(log[:], 0)]; len(reason) > 0 {
		err = fmt.Errorf("%w: %s", err, reason)
	}
	return nil, err
}

// Close unloads the module, once the device has finished with it.
func (m *Module) Close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	handle := m.handle
	m.handle = 0
	if handle == 0 {
		return nil
	}
	return cmp.Or(m.Device.Synchronize(), m.Device.call(fnModuleUnload, handle))
}

func (m *Module) kernel(name string) (*entry, error) {
	if m.handle == 0 {
		return nil, errs.Invalid("its module is closed")
	}
	if known, ok := m.kernels.Load(name); ok {
		return known.(*entry), nil
	}
	k := new(entry)
	if err := m.Device.call(fnModuleFunction, uintptr(unsafe.Pointer(&k.handle)), m.handle, uintptr(unsafe.Pointer(newCString(name)))); err != nil {
		return nil, err
	}
	k.sizes = m.Device.parameterSizes(k.handle)
	m.kernels.Store(name, k)
	return k, nil
}

// parameterSizes asks a kernel what it takes, which CUDA can answer from 12.4 on.
func (d *Device) parameterSizes(kernel uintptr) []int {
	address, err := lookUp(d.vendor.library, "cuFuncGetParamInfo")
	if err != nil {
		return nil
	}
	return d.askParameterSizes(address, kernel)
}

// askParameterSizes is given the address of cuFuncGetParamInfo.
func (d *Device) askParameterSizes(address, kernel uintptr) []int {
	leave, err := d.Enter()
	if err != nil {
		return nil
	}
	defer leave()
	sizes := []int{}
	offset := new(int)
	size := new(int)
	for {
		switch int32(invoke(address, kernel, uintptr(len(sizes)), uintptr(unsafe.Pointer(offset)), uintptr(unsafe.Pointer(size)))) {
		case 0:
			sizes = append(sizes, *size)
		case statusInvalidValue: // there are no more
			return sizes
		default:
			return nil
		}
	}
}

// check keeps the driver from reading arguments that are not there.
func (k *entry) check(args [][]byte) error {
	if k.sizes == nil || slices.EqualFunc(k.sizes, args, func(size int, arg []byte) bool { return size == len(arg) }) {
		return nil
	}
	given := make([]int, len(args))
	for i, arg := range args {
		given[i] = len(arg)
	}
	return errs.Invalid("it takes arguments of %v bytes, not %v", k.sizes, given)
}

// Launch starts a kernel, given the bytes of each of its arguments.
func (m *Module) Launch(q *Queue, name string, grid, block [3]int, shared int, args ...[]byte) error {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	kernel, err := m.kernel(name)
	if err == nil {
		err = kernel.check(args)
	}
	if err == nil {
		pointers := make([]*byte, len(args)+1)
		for i, arg := range args {
			pointers[i] = &arg[0]
		}
		err = m.Device.call(fnLaunch, kernel.handle, uintptr(grid[0]), uintptr(grid[1]), uintptr(grid[2]),
			uintptr(block[0]), uintptr(block[1]), uintptr(block[2]), uintptr(shared), q.stream, uintptr(unsafe.Pointer(&pointers[0])), 0)
	}
	if err != nil {
		return fmt.Errorf("kernel %s: %w", name, err)
	}
	return nil
}
