package main

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
)

// The bare workloads show what the bytes alone cost: one thread, one file that
// holds the steps end to end, and no metadata, statistics or checksums.
// With several ranks, each writes a file of its own.

// A tiny step is the floats and then the counter.
const tinyRecord = tinyLen + 1

// eachStep starts the clock, opens the file, calls f for each step and closes it.
func (m *meter) eachStep(open func(string) (*os.File, error), steps int, f func(*os.File, int) error) error {
	if err := m.start(); err != nil {
		return err
	}
	return withSteps(open, m.fileOf(m.comm.Rank()), steps, f)
}

func (m *meter) fileOf(rank int) string { return filepath.Join(m.path, strconv.Itoa(rank)) }

func create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.Create(path)
}

func withSteps(open func(string) (*os.File, error), path string, steps int, f func(*os.File, int) error) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	for step := 0; step < steps && err == nil; step++ {
		err = f(file, step)
	}
	return errors.Join(err, file.Close())
}

func writeRecord[T any](file *os.File, record []T) error {
	_, err := file.Write(raw.Bytes(record))
	return err
}

// readRecord fills out from the given element of the file on.
func readRecord[T any](file *os.File, out []T, element int) error {
	_, err := file.ReadAt(raw.Bytes(out), int64(element*raw.Size[T]()))
	return err
}

func bareWrite(m *meter, data []float64, steps int) error {
	return m.eachStep(create, steps, func(file *os.File, _ int) error { return writeRecord(file, data) })
}

func bareWriteBulk(m *meter) error { return bareWrite(m, field(bulkLen/m.comm.Size()), bulkSteps) }

// bareReadBulk reads the whole cube on every rank, one writer's file after the other.
func bareReadBulk(m *meter) error {
	out := touched[float64](bulkLen)
	ranks := m.comm.Size()
	err := m.start()
	for writer := 0; writer < ranks && err == nil; writer++ {
		slab := out[writer*bulkLen/ranks:][:bulkLen/ranks]
		m.check = 0 // the sampled cell is in the last writer's slab
		err = withSteps(os.Open, m.fileOf(writer), bulkSteps, func(file *os.File, step int) error {
			err := readRecord(file, slab, step*len(slab))
			m.check += slab[len(slab)-1]
			return err
		})
	}
	return err
}

func bareWriteMany(m *meter) error {
	return bareWrite(m, slices.Repeat(field(manyLen), manyVars), manySteps)
}

func bareWriteTiny(m *meter) error {
	data := ramp(tinyRecord)
	return m.eachStep(create, tinySteps, func(file *os.File, step int) error {
		data[0] = float32(step)
		data[tinyLen] = math.Float32frombits(uint32(step))
		return writeRecord(file, data)
	})
}

func bareReadMany(m *meter) error {
	out := touched[float64](manyVars * manyLen)
	return m.eachStep(os.Open, manySteps, func(file *os.File, step int) error {
		err := readRecord(file, out, step*len(out))
		m.check += out[len(out)-1]
		return err
	})
}

func bareReadTiny(m *meter) error {
	out := touched[float32](tinyRecord)
	return m.eachStep(os.Open, tinySteps, func(file *os.File, step int) error {
		err := readRecord(file, out, step*tinyRecord)
		m.check += float64(out[0]) + float64(math.Float32bits(out[tinyLen]))
		return err
	})
}

func bareReadSeries(steps int) func(*meter) error {
	return func(m *meter) error {
		out := touched[float32](steps)
		return m.eachStep(os.Open, steps, func(file *os.File, i int) error {
			err := readRecord(file, out[i:i+1], (tinySteps-steps+i)*tinyRecord)
			m.check += float64(out[i])
			return err
		})
	}
}

// bareReadBox maps the file, because the rows are too short for a call each.
func bareReadBox(box selection.Box) func(*meter) error {
	return func(m *meter) error {
		out := touched[float64](box.Size())
		return m.eachStep(os.Open, bulkSteps, func(file *os.File, step int) error {
			return withMapping(file, int64(8*bulkLen*step), 8*bulkLen, func(mapped []byte) {
				copyBox(out, raw.Slice[float64](mapped), box)
				m.check += out[len(out)-1]
			})
		})
	}
}

func copyBox(out, cube []float64, box selection.Box) {
	for i := range box.Count[0] {
		for j := range box.Count[1] {
			row := ((box.Start[0]+i)*edge+box.Start[1]+j)*edge + box.Start[2]
			out = out[copy(out, cube[row:row+box.Count[2]]):]
		}
	}
}
