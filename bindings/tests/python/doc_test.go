// Package python tests how the Python package is built and installed, and runs its pytest suite.
package python
