package picture

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"io"
	"strings"
	"time"

	"github.com/rivo/uniseg"
)

// A Terminal is a grid of characters, each twice as high as wide. Without Colour it is sent no escape code.
type Terminal struct {
	Columns, Rows int
	Colour        bool
}

// otherRows are the title, the notes, the upright axes' names, three for the lower axis, and the shell's prompt.
const otherRows = 7

// shades stand for the levels where there is no colour.
const shades = ".:-=+*#%@"

func (t Terminal) room(beside int) image.Point {
	return image.Pt(max(t.Columns-beside, 1), 2*max(t.Rows-otherRows, 1))
}

// Cells returns how many cells a map has room for, given its width over its height.
func (t Terminal) Cells(ratio float64) image.Point {
	size := fit(t.room(20), ratio)
	if !t.Colour {
		size.Y = (size.Y + 1) / 2
	}
	return size
}

// Show plays the frames in one place or, without colour, prints one below the other.
func (p *Plot) Show(ctx context.Context, w io.Writer, t Terminal) error {
	var between string
	for i, f := range p.frames {
		if i > 0 && t.Colour {
			select {
			case <-ctx.Done():
			case <-time.After(frameTime):
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		lines := p.text(t, f)
		newline, last := "\n", ""
		if t.Colour && i > 0 { // wipes what is left of the frame before
			newline, last = "\x1b[K\n", "\x1b[J"
		}
		if _, err := io.WriteString(w, between+strings.Join(lines, newline)+newline+last); err != nil {
			return err
		}
		between = "\n"
		if t.Colour {
			between = fmt.Sprintf("\x1b[%dA", len(lines))
		}
	}
	return nil
}

func characters(s string) float64 { return float64(len(s)) }

func within(s string, columns int) string {
	return label(s, func(s string) bool { return uniseg.StringWidth(s) <= columns })
}

func (p *Plot) text(t Terminal, f Frame) []string {
	neutral := "blank"
	if t.Colour {
		neutral = "grey"
	}
	lines := []string{within(f.Title, t.Columns-1)}
	if notes := within(p.notes(f, neutral), t.Columns-1); notes != "" || len(p.frames) > 1 {
		lines = append(lines, notes)
	}
	if f.isMap() {
		return append(lines, p.mapText(t, f)...)
	}
	return append(lines, p.curvesText(t, f)...)
}

func (p *Plot) mapText(t Terminal, f Frame) []string {
	const barColumns = 6 // with its gaps and ticks
	n := min(fit(t.room(20), p.ratio()).Y/4, 8)
	indices, values := p.y.ticksOf(f.Y, n), p.valueTicks(n)
	left := int(p.widestRowLabel(n, characters))
	size := fit(t.room(left+2+barColumns+int(widest(values, characters))+1), p.ratio())
	rows := (size.Y + 1) / 2
	size.Y = rows
	if t.Colour {
		size.Y *= 2
	}
	heat, bar := p.heat(f, size), p.bar(image.Pt(2, size.Y))

	barAt := left + 2 + size.X + 2
	name, quantity := within(f.Y.Label, t.Columns/2-1), within(f.Quantity, t.Columns/2-1)
	gap := max(min(barAt, t.Columns-1-uniseg.StringWidth(quantity))-uniseg.StringWidth(name), 1)
	lines := []string{name + strings.Repeat(" ", gap) + quantity}
	indexAt, valueAt := byRow(indices, rows), byRow(values, rows)
	for row := range rows {
		line := leftAxis(indexAt[row], left) + t.paint(heat, row) + "  " + t.paint(bar, row)
		if valueAt[row] != "" {
			line += "╴" + valueAt[row]
		}
		lines = append(lines, line)
	}
	return append(lines, p.lowerAxis(t, f, left, size.X)...)
}

// paint returns one row of characters. With colour each holds two pixels.
func (t Terminal) paint(img *image.Paletted, row int) string {
	var line strings.Builder
	if !t.Colour {
		for _, level := range img.Pix[row*img.Stride:][:img.Stride] {
			line.WriteByte((shades + " ")[int(level)*len(shades)/levels])
		}
		return line.String()
	}
	var before [2]color.RGBA
	for x := range img.Stride {
		if c := [2]color.RGBA{img.At(x, 2*row).(color.RGBA), img.At(x, 2*row+1).(color.RGBA)}; c != before {
			fmt.Fprintf(&line, "\x1b[38;2;%d;%d;%d;48;2;%d;%d;%dm", c[0].R, c[0].G, c[0].B, c[1].R, c[1].G, c[1].B)
			before = c
		}
		line.WriteRune('▀')
	}
	return line.String() + "\x1b[0m"
}

// byRow returns the label of each row, from the top.
func byRow(ticks []tick, rows int) []string {
	labels := make([]string, rows)
	for _, t := range ticks {
		labels[min(max(int((1-t.at)*float64(rows)), 0), rows-1)] = t.label
	}
	return labels
}

func leftAxis(label string, width int) string {
	if label == "" {
		return strings.Repeat(" ", width) + " │"
	}
	return fmt.Sprintf("%*s ┤", width, label)
}

func (p *Plot) lowerAxis(t Terminal, f Frame, left, width int) []string {
	rule := []rune(strings.Repeat("─", width))
	labels := ""
	for _, tick := range p.ticksAcross(f, float64(width), characters) {
		x := min(int(tick.at*float64(width)), width-1)
		rule[x] = '┬'
		if at := min(left+2+x-len(tick.label)/2, t.Columns-1-len(tick.label)); at > len(labels) {
			labels += strings.Repeat(" ", at-len(labels)) + tick.label
		}
	}
	name := within(f.X.Label, t.Columns-left-3)
	indent := left + 2 + max(width-uniseg.StringWidth(name), 0)/2
	return []string{strings.Repeat(" ", left) + " └" + string(rule), labels, strings.Repeat(" ", indent) + name}
}
