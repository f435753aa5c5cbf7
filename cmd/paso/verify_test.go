package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
)

func verifyJSON(t *testing.T, path string, status int) (v verdict) {
	t.Helper()
	got := paso(t.Context(), "verify", "--json", path)
	require.Equal(t, status, got.status, got)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &v))
	assert.Equal(t, status == exitGood, v.OK)
	return v
}

func TestVerifyGood(t *testing.T) {
	t.Chdir(filepath.Dir(dataset(t, "u", "v")))
	assert.Equal(t, result{exitGood, "run.bp: no damage found in 3 steps, 384 bytes of arrays\n", ""}, paso(t.Context(), "verify", "run.bp"))
	assert.JSONEq(t, `{"path":"run.bp","ok":true,"steps":3,"bytes":384,"unfinished":false,"unchecked":[],"damage":[]}`,
		paso(t.Context(), "verify", "--json", "run.bp").stdout)
}

func TestVerifyNamesEachDamagedStepAndVariable(t *testing.T) {
	path := dataset(t, "u", "v")
	flip(t, path, "v", 0)
	flip(t, path, "u", 2)

	got := paso(t.Context(), "verify", path)
	assert.Equal(t, exitDamaged, got.status)
	assert.Regexp(t, `^damaged: step 0, variable "v".*\ndamaged: step 2, variable "u".*\n$`, got.stdout)
	assert.Equal(t, "paso: "+path+" is damaged; `paso repair` copies the intact steps to a new dataset\n", got.stderr)

	found := verifyJSON(t, path, exitDamaged).Damage
	require.Len(t, found, 2)
	assert.Equal(t, damage{new(0), "v", found[0].Message}, found[0])
	assert.Equal(t, damage{new(2), "u", found[1].Message}, found[1])
}

func TestVerifyFindsEachFileCutOrMissing(t *testing.T) {
	for _, file := range []string{"md.idx", "md.0", "mmd.0", "data.0"} {
		t.Run(file, func(t *testing.T) {
			path := dataset(t, "u")
			require.NoError(t, os.Truncate(filepath.Join(path, file), 10))
			assert.NotEmpty(t, verifyJSON(t, path, exitDamaged).Damage)
			require.NoError(t, os.Remove(filepath.Join(path, file)))
			assert.NotEmpty(t, verifyJSON(t, path, exitDamaged).Damage)
		})
	}
}

func TestVerifyUnusable(t *testing.T) {
	for _, path := range []string{filepath.Join(t.TempDir(), "absent.bp"), t.TempDir(), "verify.go"} {
		got := paso(t.Context(), "verify", path)
		assert.Equal(t, exitUnusable, got.status)
		assert.Empty(t, got.stdout)
		assert.Contains(t, got.stderr, path)
		assert.Contains(t, verifyJSON(t, path, exitUnusable).Error, path)
	}
}

func TestVerifyListsStepsWithoutChecksums(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mixed.bp")
	require.NoError(t, os.CopyFS(path, os.DirFS(testenv.Fixture("2.12.1/bp5_basic.bp"))))
	stock := verifyJSON(t, path, exitGood).Steps
	require.NoError(t, begin(t, path, engine.Append, "appended").Close(t.Context()))

	v := verifyJSON(t, path, exitGood)
	assert.Equal(t, stock+3, v.Steps)
	assert.Equal(t, []stepRange{{0, stock - 1}}, v.Unchecked)
	assert.Contains(t, paso(t.Context(), "verify", path).stdout, "steps with no checksum: 0-")
	assert.Equal(t, "0-2, 5, 7-8", listSteps(ranges([]int{0, 1, 2, 5, 7, 8})))
	assert.Equal(t, "step 0", listSteps(ranges([]int{0})))
}

func TestVerifyUnfinished(t *testing.T) {
	path := filepath.Join(t.TempDir(), "live.bp")
	begin(t, path, engine.Write, "u")
	assert.True(t, verifyJSON(t, path, exitGood).Unfinished)
	assert.True(t, strings.HasPrefix(paso(t.Context(), "verify", path).stdout, "unfinished: "))
}

func TestNamesStayText(t *testing.T) {
	const name = "u\x1b[2J\u202e\x7f"
	path := dataset(t, name)
	flip(t, path, name, 1)
	for _, args := range [][]string{{"verify", path}, {"verify", "--json", path}, {"convert", path, path + "2"}, {"verify", name}} {
		got := paso(t.Context(), args...)
		assert.Contains(t, got.stdout+got.stderr, "[2J", args)
		assert.False(t, strings.ContainsAny(got.stdout+got.stderr, "\x1b\u202e"), args)
	}
	assert.Equal(t, name, verifyJSON(t, path, exitDamaged).Damage[0].Variable)
}
