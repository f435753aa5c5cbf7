//go:build !linux

package bindingtest

import (
	"testing"

	"github.com/paso/paso/internal/testing/testenv"
)

func lock(t testing.TB, _ string) (unlock func()) {
	t.Helper()
	testenv.Missing(t, "Linux, for the bindings")
	return nil
}
