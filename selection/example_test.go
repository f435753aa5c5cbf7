package selection_test

import (
	"fmt"

	"github.com/paso/paso/selection"
)

func ExampleBox_Check() {
	rows := selection.Box{Start: []int{90, 0}, Count: []int{20, 50}}
	fmt.Println(rows.Check([]int{200, 50}))
	fmt.Println(rows.Check([]int{100, 50}))
	// Output:
	// <nil>
	// selection (start [90 0], count [20 50]) is outside shape [100 50]
}

func ExampleBox_Intersect() {
	block := selection.Box{Start: []int{0, 0}, Count: []int{50, 100}}
	wanted := selection.Box{Start: []int{40, 10}, Count: []int{20, 5}}
	if part, ok := wanted.Intersect(block); ok {
		fmt.Println(part, "has", part.Size(), "cells")
	}
	// Output: start [40 10], count [10 5] has 50 cells
}

// Which rows did no rank write?
func ExampleBox_Subtract() {
	fmt.Println(selection.All(30, 8).Subtract([]selection.Box{
		{Start: []int{0, 0}, Count: []int{10, 8}},
		{Start: []int{20, 0}, Count: []int{10, 8}},
	}))
	// Output: [start [10 0], count [10 8]]
}

func ExampleSize() {
	fmt.Println(selection.Size(512, 512, 512))
	_, fits := selection.Size(1<<30, 1<<30, 1<<30)
	fmt.Println(fits)
	// Output:
	// 134217728 true
	// false
}
