package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

func TestDropInTableHasTheCostOfACall(t *testing.T) {
	const callCost = 0.25e-6
	tiny := row{workload{name: "write-tiny"}, [sides][]sample{{{seconds: 2}}, {{seconds: 0.5}}, {{seconds: 0.5 - callCost*4*tinySteps}}}}
	last := row{workload{name: "read-last"}, tiny.samples}
	text := dropInFileTable([]row{tiny, last})
	assert.Contains(t, text, "| write-tiny | 2.0000 | 0.5000 | 4.0x | 0.4800 | 0.25 |")
	assert.Contains(t, text, "| read-last | 2.0000 | 0.5000 | 4.0x | 0.4800 |  |")
	assert.Contains(t, text, "Geometric mean of 1 ratios, leaving out read-last: **4.00x**")
}

// The comparison fails unless both libraries get the same sums, from each other's output too.
func TestDropInAgreesWithADIOS2ThroughOpenPMDAndFortran(t *testing.T) {
	bindingtest.Need(t, "gfortran")
	out, err := execute("dropin", "--adios2", testenv.ADIOS2(t), "--openpmd", testenv.OpenPMD(t), "--paso", bindingtest.MPICH(t).Paso(),
		"--dir", t.TempDir(), "--runs=1", "--count=1", "openpmd", "fortran")
	require.NoError(t, err)
	assert.Contains(t, out, "| openPMD-api read-tiny, 1 steps by variable |")
	assert.Contains(t, out, "| Fortran read-tiny |")
}
