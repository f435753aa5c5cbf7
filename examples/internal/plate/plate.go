// Package plate solves the heat equation, dT/dt = ∇²T, on a rectangle whose
// edges are held at 0. It is the simulation behind the examples, and does no I/O.
//
// The scheme is forward Euler with the five-point stencil on square cells. The
// plate is 1 wide; x runs along a row and y from row to row.
package plate

import "github.com/paso/paso/selection"

// fourier is the time step over the spacing squared. The scheme is stable up to 1/4.
const fourier = 0.2

// Plate is the temperature of each cell, inside a ring of ghost cells.
type Plate struct {
	rows, cols  int
	cells, next []float64
	iterations  int
}

// New returns a plate of at least one row and column, whose cells start at the
// temperature that initial gives for their centres.
func New(rows, cols int, initial func(x, y float64) float64) *Plate {
	size := (rows + 2) * (cols + 2)
	p := &Plate{rows: rows, cols: cols, cells: make([]float64, size), next: make([]float64, size)}
	for row := range rows {
		for col := range cols {
			p.cells[p.index(row, col)] = initial(p.centre(row, col))
		}
	}
	return p
}

// Shape returns the rows and columns, without ghost cells.
func (p *Plate) Shape() []int { return []int{p.rows, p.cols} }

// Cells returns the temperatures, ghost cells included. They hold until the next Advance.
func (p *Plate) Cells() []float64 { return p.cells }

// Memory describes Cells as a memory selection: its shape, and where the plate begins in it.
func (p *Plate) Memory() selection.Box {
	return selection.Box{Start: []int{1, 1}, Count: []int{p.rows + 2, p.cols + 2}}
}

// Spacing returns the side of a cell.
func (p *Plate) Spacing() float64 { return 1 / float64(p.cols) }

// Time returns the simulated time.
func (p *Plate) Time() float64 { return float64(p.iterations) * fourier * p.Spacing() * p.Spacing() }

// Advance takes the given number of time steps.
func (p *Plate) Advance(iterations int) {
	stride := p.cols + 2
	for range iterations {
		p.fillGhosts()
		t := p.cells
		for row := range p.rows {
			for i := p.index(row, 0); i < p.index(row, p.cols); i++ {
				p.next[i] = t[i] + fourier*(t[i-1]+t[i+1]+t[i-stride]+t[i+stride]-4*t[i])
			}
		}
		p.cells, p.next = p.next, p.cells
		p.iterations++
	}
}

// fillGhosts gives each ghost the opposite of its neighbour, so that the edge between them is at 0.
func (p *Plate) fillGhosts() {
	t := p.cells
	for row := range p.rows {
		t[p.index(row, -1)] = -t[p.index(row, 0)]
		t[p.index(row, p.cols)] = -t[p.index(row, p.cols-1)]
	}
	for col := range p.cols {
		t[p.index(-1, col)] = -t[p.index(0, col)]
		t[p.index(p.rows, col)] = -t[p.index(p.rows-1, col)]
	}
}

func (p *Plate) index(row, col int) int { return (row+1)*(p.cols+2) + col + 1 }

func (p *Plate) centre(row, col int) (x, y float64) {
	return (float64(col) + 0.5) * p.Spacing(), (float64(row) + 0.5) * p.Spacing()
}
