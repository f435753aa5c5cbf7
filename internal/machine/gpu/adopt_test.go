package gpu

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
)

type testSpace struct{ device.Seal }

func (testSpace) String() string { return "test" }

func TestGPUAdoptsSeveralMappings(t *testing.T) {
	d, err := CUDA.Open(0, func(d *Device) device.Space { return testSpace{device.NewSeal(d)} })
	if err != nil {
		t.Skip(err)
	}
	symbol := func(name string) uintptr {
		address, err := lookUp(CUDA.library, name)
		require.NoError(t, err)
		return address
	}
	const page = 2 << 20
	base, handle := new(uintptr), new(uintptr)
	onDevice := &[8]int32{0: 1, 2: 1} // a CUmemAllocationProp
	require.Zero(t, int32(invoke(symbol("cuMemAddressReserve"), uintptr(unsafe.Pointer(base)), 3*page, 0, 0, 0)))
	for i := range uintptr(2) {
		require.Zero(t, int32(invoke(symbol("cuMemCreate"), uintptr(unsafe.Pointer(handle)), page, uintptr(unsafe.Pointer(onDevice)), 0)))
		require.Zero(t, int32(invoke(symbol("cuMemMap"), *base+i*page, page, 0, *handle, 0)))
	}
	readWrite := &[3]int32{1, 0, 3} // a CUmemAccessDesc
	require.Zero(t, int32(invoke(symbol("cuMemSetAccess"), *base, 2*page, uintptr(unsafe.Pointer(readWrite)), 1)))

	_, err = d.Adopt(*base+8, 2*page-8)
	assert.NoError(t, err)
	_, err = d.Adopt(*base+8, 2*page)
	assert.ErrorIs(t, err, errs.ErrInvalid)
}
