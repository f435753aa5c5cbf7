// Package holes fills the cells of an array that no block covers.
package holes

import "github.com/paso/paso/selection"

// Fill sets each cell of the boxes to element, in a row-major array whose cells are as long as that.
func Fill[T any](array []T, shape []int, boxes []selection.Box, element ...T) {
	for _, box := range boxes {
		fill(array, shape, box.Start, box.Count, element)
	}
}

func fill[T any](array []T, shape, start, count []int, element []T) {
	if len(shape) == 0 {
		copy(array, element)
		return
	}
	size := len(array) / shape[0]
	for i := range count[0] {
		fill(array[(start[0]+i)*size:][:size], shape[1:], start[1:], count[1:], element)
	}
}
