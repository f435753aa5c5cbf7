//go:build !linux

package pages

func askForHuge([]byte) {}
