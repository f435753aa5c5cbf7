package stock

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/internal/testing/history"
)

// Without paso in between, this shows that the model and the judge are right
// about ADIOS2: a failure in another package is then paso's.
func TestStockReadsWhatStockWrote(t *testing.T) {
	judge := New(t)
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			writer, reader := judge, judge
			writer.Ranks, reader.Ranks = 1+int(seed%3), 1+int(seed%2)
			h := history.Generate(seed, history.Options{Ranks: writer.Ranks, ColumnMajor: seed%4 == 3, ForStock: true})
			path := filepath.Join(t.TempDir(), "run.bp")
			writer.Write(t, path, h)
			assert.NoError(t, Diff(h, reader.Read(t, path)))
			assert.NoError(t, DiffRandomAccess(h, reader.ReadRandomAccess(t, path)))
		})
	}
}
