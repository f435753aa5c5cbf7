//go:build !linux

package cores

func allowed() string { return "" }
