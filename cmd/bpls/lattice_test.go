package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

const nerscSample = "cps_4x4x4x8_ieee64little.nersc"

func latticeSample(t *testing.T, name string) string {
	return testenv.Shared(t, "data", "lattice", name)
}

func TestListsLatticeFiles(t *testing.T) {
	path := latticeSample(t, nerscSample)
	assert.Equal(t, "  double   gauge  {8, 4, 4, 4, 4, 2, 3, 2} = N/A / N/A\n", succeeds(t, "-l", path))
	assert.Equal(t, "NERSC\n", succeeds(t, "-V", path))
	for name, patterns := range map[string][]string{
		nerscSample:                            {`gauge/plaquette +attr += 0.598546\n`, `"ENSEMBLE_ID = 4x4x4x8x4_rjt"`},
		"foreign_4x4x4x8.ildg":                 {`float +gauge +\{8, 4, 4, 4, 4, 3, 3, 2\}`, `ildg/lfn +attr += "TestLFN"`},
		"qio_8x4x4x4_three_fields.scidac":      {`field0 +\{4, 4, 4, 8, 2\}`, `field1 +\{3\}`, `field2 +\{4, 4, 4, 8, 4, 3, 3, 2\}`},
		"grid-written/rng_sitmo_2x2x2x4.nersc": {`uint64_t +rng +\{4, 2, 2, 2, 13\}`, `"lattice.Sitmo"`},
	} {
		listed := succeeds(t, "-la", latticeSample(t, name))
		for _, pattern := range patterns {
			assert.Regexp(t, pattern, listed, name)
		}
	}
}

func TestDumpsTheKnownLinksOfEachGaugeFile(t *testing.T) {
	content, err := os.ReadFile(latticeSample(t, "expected.json"))
	require.NoError(t, err)
	var expected struct {
		Files map[string]struct {
			Format string
			Known  struct {
				Site  []int        `json:"probe_site_xyzt"`
				Links [][2]float64 `json:"probe_row0_col1_by_mu"`
			} `json:"recomputed_only"`
		}
	}
	require.NoError(t, json.Unmarshal(content, &expected))
	dumped := 0
	for name, file := range expected.Files {
		if at := file.Known.Site; at != nil && file.Format != "grid-raw" {
			start := fmt.Sprintf("%d,%d,%d,%d,0,0,1,0", at[3], at[2], at[1], at[0])
			got := succeeds(t, "-dyn2", "-f%.17e", "-s", start, "-c", "1,1,1,1,4,1,1,2", latticeSample(t, name), "gauge")
			for _, z := range file.Known.Links {
				assert.Contains(t, got, fmt.Sprintf("\n%.17e %.17e\n", z[0], z[1]), name)
			}
			dumped++
		}
	}
	assert.NotZero(t, dumped)
}

func TestDamagedLatticeFileIsListedOnlyOnRequest(t *testing.T) {
	content, err := os.ReadFile(latticeSample(t, nerscSample))
	require.NoError(t, err)
	content[len(content)/2] ^= 1
	path := filepath.Join(t.TempDir(), nerscSample)
	require.NoError(t, os.WriteFile(path, content, 0o644))

	got := bpls(t, "-d", path)
	assert.Equal(t, exitNotFound, got.status)
	assert.Empty(t, got.stdout)
	assert.Contains(t, got.stderr, "f2ee7c36")
	assert.Contains(t, succeeds(t, "-P", "LatticeCheck=Nothing", path), "gauge")
}

func TestDamagedLatticeFileThatOpenDoesNotCheckIsNotListed(t *testing.T) {
	const header = "BEGIN_HEADER\nDATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE64BIG\nCHECKSUM = 1234abcd\n" +
		"DIMENSION_1 = 16\nDIMENSION_2 = 16\nDIMENSION_3 = 16\nDIMENSION_4 = 4\nEND_HEADER\n"
	path := filepath.Join(t.TempDir(), "large.nersc")
	require.NoError(t, os.WriteFile(path, append([]byte(header), make([]byte, 16*16*16*4*576)...), 0o644))
	got := bpls(t, path)
	assert.Equal(t, exitNotFound, got.status)
	assert.Empty(t, got.stdout)
	assert.Contains(t, got.stderr, "1234abcd")
}
