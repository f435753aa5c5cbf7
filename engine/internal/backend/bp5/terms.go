package bp5

import (
	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/internal/base/wire"
)

// terms is what rank 0 settles at Open, for all ranks.
type terms struct {
	path                   string      // of the directory to write in
	dataSuffix             string      // follows the names of the data files until Open ends
	dataCuts               map[int]int // the lengths to which Open is about to cut data files
	ranks, files, spread   int
	firstStep              int
	columnMajor, replacing bool
	seal                   bpformat.Seal
}

const (
	// A file of its own lets a rank write with no copy and no waiting, and a
	// file system takes ownFiles of them in its stride.
	ownFiles = 256
	// ranksPerFile keeps a large job's files well below its ranks, and each file's writers few.
	ranksPerFile = 16
)

// dataFiles returns how many files so many ranks write.
func dataFiles(ranks int, s settings) int {
	files := max(ownFiles, (ranks-1)/ranksPerFile+1)
	switch {
	case s.dataFiles > 0 && s.aggregators > 0:
		files = min(s.dataFiles, s.aggregators)
	case s.dataFiles > 0 || s.aggregators > 0:
		files = max(s.dataFiles, s.aggregators)
	case s.ranksPerFile > 0:
		files = max(ranks/s.ranksPerFile, 1)
	}
	return min(files, ranks)
}

// fileOf puts neighbours, who are likely to be on one node, in one file.
func (t *terms) fileOf(writer int) int { return writer * t.files / t.ranks }

// writerOf returns the number by which readers know one of a rank's lanes.
func (t *terms) writerOf(rank, lane int) int { return rank*t.spread + lane }

func (t *terms) shared() bool { return t.files < t.ranks }

func (t *terms) encode(w *wire.Writer) {
	w.String(t.path)
	w.String(t.dataSuffix)
	w.Int(len(t.dataCuts))
	for file, size := range t.dataCuts {
		w.Int(file)
		w.Int(size)
	}
	w.Int(t.ranks)
	w.Int(t.files)
	w.Int(t.spread)
	w.Int(t.firstStep)
	w.Bool(t.columnMajor)
	w.Bool(t.replacing)
	w.Bool(t.seal.Checksums)
	w.Int(int(t.seal.Salt))
}

func decodeTerms(r *wire.Reader) terms {
	t := terms{dataCuts: map[int]int{}}
	t.path = r.Text()
	t.dataSuffix = r.Text()
	for range r.Int() {
		file := r.Int()
		t.dataCuts[file] = r.Int()
	}
	t.ranks = r.Int()
	t.files = r.Int()
	t.spread = r.Int()
	t.firstStep = r.Int()
	t.columnMajor = r.Bool()
	t.replacing = r.Bool()
	t.seal.Checksums = r.Bool()
	t.seal.Salt = uint32(r.Int())
	return t
}
