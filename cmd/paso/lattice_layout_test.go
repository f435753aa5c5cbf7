package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/internal/testing/testenv"
)

func TestBareLIMEIsReadWithALayout(t *testing.T) {
	const layout = "--layout=4x4x4x4"
	in := testenv.Shared(t, "data", "others", "latticeqcdjl_4x4x4x4_bare.ildg")
	got := paso(t.Context(), "verify", in)
	assert.Equal(t, exitUnusable, got.status)
	assert.Contains(t, got.stderr, "--layout")
	assert.NotContains(t, got.stdout+got.stderr, "damaged")

	copied := convertedTo(t, in, ".nersc", layout)
	for _, args := range [][]string{{"verify", layout, in}, {"verify", copied}, {"verify", convertedTo(t, in, ".ildg", "--from-param=LatticeLayout=4x4x4x4")}} {
		assert.Contains(t, paso(t.Context(), args...).stdout, "plaquette 0.56821575", args)
	}
	for _, args := range [][]string{
		{"diff", layout, in, convertedTo(t, in, ".bp", layout)},
		{"export", layout, in, "-o", filepath.Join(t.TempDir(), "links.npy")},
	} {
		got := paso(t.Context(), args...)
		assert.Equal(t, exitGood, got.status, got)
	}
}

func TestRawBinaryIsReadWithALayout(t *testing.T) {
	in := sample(t, "grid-written/gauge_2x4x2x6_ieee32.raw")
	assert.Contains(t, paso(t.Context(), "verify", in).stderr, "--layout")
	for _, flags := range [][]string{{"--layout=2x4x2x6", "--precision=64"}, {"--layout=2x4x2x6:su3:float32:little", "--from-engine=Raw"}} {
		assert.Contains(t, paso(t.Context(), "verify", convertedTo(t, in, ".bp", flags...)).stdout, "dims [2 4 2 6], plaquette 0.8393329")
	}
}

func TestSU2IsVerifiedAndConverted(t *testing.T) {
	in := testenv.Shared(t, "data", "others", "glu_su2_4x4x4x8.nersc")
	paths := []string{in, convertedTo(t, in, ".scidac")}
	for _, extension := range []string{".nersc", ".ildg", ".bp"} {
		paths = append(paths, convertedTo(t, in, extension), convertedTo(t, in, extension, "--rows=1"))
	}
	for _, path := range paths {
		assert.Regexp(t, `plaquette 0.4311890105\d*, link trace 0.6136542354\d*, SU\(2\)\n`, paso(t.Context(), "verify", path).stdout, path)
	}
	got := paso(t.Context(), "convert", "--rows=3", in, filepath.Join(t.TempDir(), "out.bp"))
	assert.Equal(t, exitUnusable, got.status)
	assert.Contains(t, got.stderr, "must be 1 or 2")
}
