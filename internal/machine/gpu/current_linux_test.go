package gpu

import (
	"testing"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	applicationsContext = 7
	devicesContext      = 9
)

// standIn is a driver that has one thread, on which a C program has chosen its own context.
type standIn struct {
	current uintptr
	// during is the context that the last Synchronize ran in.
	during uintptr
}

func (s *standIn) device() *Device {
	v := &Vendor{name: "stand-in"}
	v.addresses[fnGetCurrent] = purego.NewCallback(func(context *uintptr) int32 {
		*context = s.current
		return 0
	})
	v.addresses[fnSetCurrent] = purego.NewCallback(func(context uintptr) int32 {
		s.current = context
		return 0
	})
	v.addresses[fnSynchronize] = purego.NewCallback(func() int32 {
		s.during = s.current
		return 0
	})
	return &Device{vendor: v, current: devicesContext}
}

func TestAThreadGetsItsOwnContextBack(t *testing.T) {
	driver := &standIn{current: applicationsContext}
	d := driver.device()

	require.NoError(t, d.Synchronize())
	assert.EqualValues(t, devicesContext, driver.during)
	assert.EqualValues(t, applicationsContext, driver.current)

	leave, err := d.Enter()
	require.NoError(t, err)
	require.NoError(t, d.Synchronize())
	assert.EqualValues(t, devicesContext, driver.current, "a call must not undo Enter")
	leave()
	assert.EqualValues(t, applicationsContext, driver.current)

	takesOnePointer := purego.NewCallback(func(_, index uintptr, _, size *int) int32 {
		if index > 0 || driver.current != devicesContext {
			return statusInvalidValue
		}
		*size = 8
		return 0
	})
	assert.Equal(t, []int{8}, d.askParameterSizes(takesOnePointer, 0))
	assert.EqualValues(t, applicationsContext, driver.current)
}
