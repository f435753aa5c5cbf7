package store

import "strconv"

// Stamp returns a text that changes whenever a file is written, as far as the store's clock shows that.
func Stamp(file File) (string, error) {
	live := file.Live()
	if live == nil {
		return file.Version(), nil
	}
	modified, err := live.Modified()
	return strconv.FormatInt(modified.UnixNano(), 36), err
}
