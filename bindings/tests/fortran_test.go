package tests

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
)

func TestFortranProgramsDoAsOnStock(t *testing.T) {
	stock := bindingtest.Stock(t)
	for ranks, against := range map[int]bindingtest.ADIOS2{1: stock.WithoutMPI(), 2: stock} {
		program := against.Compile(t, "fortran/main.F90")
		for _, scenario := range []string{"grid", "types", "attributes"} {
			t.Run(fmt.Sprintf("on %d/%s", ranks, scenario), func(t *testing.T) {
				agree(t, asBuilt(t, program), underPaso(t, program), scenario, ranks, "a.bp")
			})
		}
	}
}

func TestCSeesFortranAxesReversed(t *testing.T) {
	stock := bindingtest.Stock(t).WithoutMPI()
	fortran := stock.Compile(t, "fortran/main.F90")
	c := compileC(t, stock)
	theirDir := t.TempDir()
	ourDir := t.TempDir()
	asBuilt(t, fortran).run(t, theirDir, 1, "grid", "write")
	underPaso(t, fortran).run(t, ourDir, 1, "grid", "write")

	// This scenario's reader prints any file.
	want := asBuilt(t, c).run(t, theirDir, 1, "types", "read")
	require.Contains(t, want, "shape: 2 3 4\n")
	assert.Equal(t, want, asBuilt(t, c).run(t, ourDir, 1, "types", "read"), "stock reads paso's file")
	assert.Equal(t, want, underPaso(t, c).run(t, theirDir, 1, "types", "read"), "paso reads stock's file")
}

func TestFortranIsToldOfDamage(t *testing.T) {
	ours := underPaso(t, bindingtest.Stock(t).WithoutMPI().Compile(t, "fortran/main.F90"))
	dir := t.TempDir()
	ours.run(t, dir, 1, "grid", "write")
	flipMiddleBit(t, filepath.Join(dir, "a.bp", "data.0"))

	reader := ours.start(t, dir, 1, "grid", "read")
	require.Error(t, reader.cmd.Wait())
	assert.Regexp(t, `step 1\b.*(grid|particles)`, reader.stderr.String())
	assert.Contains(t, reader.stderr.String(), "ERROR STOP end_step")
}
