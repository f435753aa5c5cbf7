package gpu

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/paso/paso/internal/errs"
)

// Module is kernels that have been loaded on a device.
type Module struct {
	Device *Device

	mutex   sync.RWMutex
	handle  uintptr
	kernels sync.Map // handles by name
}

// Load gives CUDA the PTX, or HIP the source.
func (d *Device) Load(ptx, source string) (m *Module, err error) {
	image := append([]byte(ptx), 0)
	if d.vendor == HIP {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err = d.vendor.call(fnSetCurrent, d.current); err == nil {
			image, err = compileHIP(d.vendor.library, source)
		}
	}
	if err != nil || len(image) <= 1 {
		return nil, d.fail(cmp.Or(err, errs.Invalid("there is no code for this kind of device")))
	}
	m = &Module{Device: d}
	if err := d.call(fnModuleLoad, uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(&image[0]))); err != nil {
		return nil, err
	}
	return m, nil
}

// Close unloads the module, once the device has finished with it.
func (m *Module) Close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	handle := m.handle
	if m.handle = 0; handle == 0 {
		return nil
	}
	return cmp.Or(m.Device.Synchronize(), m.Device.call(fnModuleUnload, handle))
}

func (m *Module) kernel(name string) (uintptr, error) {
	if m.handle == 0 {
		return 0, errs.Invalid("its module is closed")
	}
	if known, ok := m.kernels.Load(name); ok {
		return known.(uintptr), nil
	}
	handle := new(uintptr)
	err := m.Device.call(fnModuleFunction, uintptr(unsafe.Pointer(handle)), m.handle, uintptr(unsafe.Pointer(terminated(name))))
	if err == nil {
		m.kernels.Store(name, *handle)
	}
	return *handle, err
}

// Launch starts a kernel, given the bytes of each of its arguments.
func (m *Module) Launch(q *Queue, name string, grid, block [3]int, shared int, args ...[]byte) error {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	kernel, err := m.kernel(name)
	if err == nil {
		pointers := make([]*byte, len(args)+1)
		for i, arg := range args {
			pointers[i] = &arg[0]
		}
		err = m.Device.call(fnLaunch, kernel, uintptr(grid[0]), uintptr(grid[1]), uintptr(grid[2]),
			uintptr(block[0]), uintptr(block[1]), uintptr(block[2]), uintptr(shared), q.stream, uintptr(unsafe.Pointer(&pointers[0])), 0)
	}
	if err != nil {
		return fmt.Errorf("kernel %s: %w", name, err)
	}
	return nil
}
