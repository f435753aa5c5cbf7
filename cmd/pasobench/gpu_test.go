package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

func TestDeviceBenchmarkNamesWhatIsMissing(t *testing.T) {
	for name, open := range gpuSpaces {
		if _, err := open(0); err != nil {
			out, err := execute("gpu", "--space", name)
			assert.ErrorContains(t, err, "memory space "+name+": no d")
			assert.Empty(t, out)
		}
	}
	_, err := execute("gpu", "halo")
	assert.ErrorContains(t, err, `"halo"`)
	_, err = execute("gpu", "--space=metal")
	assert.ErrorContains(t, err, "cuda or hip")
}

func TestKernelRowsHaveEachShareOfTheLimit(t *testing.T) {
	text := formatKernels([]kernelCase{
		{Kind: "permute", Shape: []int{500, 500, 500}, Order: []int{2, 0, 1}, limit: 4000, paso: 3800, peers: map[string]float64{"torch.compile": 0.5e-3, "CuPy": 1e-3}},
		{Kind: "sum", Shape: []int{502, 502, 502}, Margin: 1, limit: 2000, paso: 1500, peers: map[string]float64{"PyTorch": 0.5e-3}},
	}, "")
	assert.Contains(t, text, "| 500x500x500, order 201 | 4000 | 3800 (95.0%) | 2000 (50.0%) | - | 1000 (25.0%) |\n")
	assert.Contains(t, text, "| 502x502x502, sum of the interior | 2000 | 1500 (75.0%) | 1000 (50.0%) | - |\n")
}

func TestFileAndStreamRowsHaveTheirBaselines(t *testing.T) {
	times := fileTimes{
		write: [ways][]float64{wayBare: {1}, wayPageable: {3}, wayOneFile: {9, 2, 1}, waySpread: {0.5}},
		read:  [ways][]float64{wayPageable: {1}, wayOneFile: {0.2}, waySpread: {0.1}},
	}
	for row, ratio := range map[string]string{
		"Put to one data file": "0.50", `Put with SpreadFiles\(8\)`: "6.00", "Get from one data file": "5.00", "Get from 8 data files": "10.00",
	} {
		assert.Regexp(t, row+` \|.* `+ratio+`x \|\n`, times.table(8))
	}
	assert.Equal(t, "| View | 35.8 | 50.0 | 0.72x | 900.0 800.0 700.0 20.0 10.0 |\n",
		streamLine("View", []float64{0.9, 0.8, 0.7, 0.02, 0.01, 0.01, 0.01, 0.07}, 50))
}

func TestAbsentLibrariesAreLeftOut(t *testing.T) {
	cases := permuteCases()
	notes, err := timePeers(t.Context(), "", cases)
	require.NoError(t, err)
	assert.Contains(t, notes, "PyTorch and CuPy are left out")

	python := testenv.ADIOS2(t) + "/bin/python"
	if exec.Command(python, "-c", "import torch").Run() == nil {
		testenv.Missing(t, "a Python without PyTorch")
	}
	notes, err = timePeers(t.Context(), python, cases)
	require.NoError(t, err)
	assert.Contains(t, notes, "PyTorch is left out: No module named 'torch'.")
	assert.Empty(t, cases[0].peers)
}
